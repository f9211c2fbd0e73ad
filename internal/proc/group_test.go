package proc_test

import (
	"bufio"
	"fmt"
	"os/exec"
	"syscall"
	"testing"

	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
)

// member runs a script that prints a pid once it is ready, and returns that process.
func member(t *testing.T, group *proc.Group, script string) (*exec.Cmd, proc.ID) {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	stdout, err := cmd.StdoutPipe()
	testbed.Must(t, err)
	testbed.Must(t, group.Start(cmd))
	t.Cleanup(group.End)
	var pid int
	_, err = fmt.Fscan(bufio.NewReader(stdout), &pid)
	testbed.Must(t, err)
	id, running := proc.Find(pid)
	if !running {
		t.Fatalf("%s has ended at once", script)
	}
	return cmd, id
}

func ends(t *testing.T, id proc.ID) {
	t.Helper()
	testbed.Eventually(t, "a member to end", func() bool { return id.Life() == proc.Ended })
}

func TestEndAsksFirstAndThenKills(t *testing.T) {
	t.Parallel()
	var group proc.Group
	polite, _ := member(t, &group, `trap 'exit 7' TERM; sleep 600 & echo $!; wait`)
	_, stubborn := member(t, &group, `trap '' TERM; sleep 600 & echo $!`)
	group.End()
	if _ = polite.Wait(); polite.ProcessState.ExitCode() != 7 {
		t.Errorf("a member could not tidy up: %v", polite.ProcessState)
	}
	ends(t, stubborn)
}

func TestSignalReachesOnlyItsGroup(t *testing.T) {
	t.Parallel()
	var group, other proc.Group
	group.Signal(syscall.SIGKILL)
	_, bystander := member(t, &other, `echo $$; exec sleep 600`)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGTERM} {
		cmd, _ := member(t, &group, `echo $$; exec sleep 600`)
		group.Signal(signal)
		if _ = cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal {
			t.Errorf("after %v: %v", signal, cmd.ProcessState)
		}
	}
	if bystander.Life() != proc.Running {
		t.Error("another group's member has ended")
	}
}

func TestAMemberThatSignalsItsGroupLeavesItKept(t *testing.T) {
	t.Parallel()
	var group proc.Group
	_, survivor := member(t, &group, `trap '' TERM HUP; kill -TERM 0; kill -HUP 0; echo $$; exec sleep 600`)
	group.End()
	ends(t, survivor)
}

func TestAGroupWhoseKeeperWasKilledBeginsAgain(t *testing.T) {
	t.Parallel()
	var group proc.Group
	_, first := member(t, &group, `echo $$; exec sleep 600`)
	keeper, err := syscall.Getpgid(first.PID)
	testbed.Must(t, err)
	testbed.Must(t, syscall.Kill(-keeper, syscall.SIGKILL))
	testbed.Eventually(t, "the keeper to be gone", func() bool { return syscall.Kill(keeper, 0) != nil })
	_, second := member(t, &group, `echo $$; exec sleep 600`)
	group.End()
	ends(t, second)
}
