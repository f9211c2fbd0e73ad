package proc_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
)

func script(source string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", source)
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	return cmd
}

func startChild(t *testing.T, cmd *exec.Cmd, options proc.Options) *proc.Child {
	t.Helper()
	options.Pipes = true
	child, err := proc.Start(cmd, options)
	testbed.Must(t, err)
	t.Cleanup(func() { _, _ = child.Stdin.Close(), child.Stdout.Close(); child.End() })
	return child
}

// announced returns the process whose pid the child prints.
func announced(t *testing.T, child *proc.Child) proc.ID {
	t.Helper()
	var pid int
	_, err := fmt.Fscan(child.Stdout, &pid)
	testbed.Must(t, err)
	id, running := proc.Find(pid)
	if !running {
		t.Fatal("the process has ended at once")
	}
	return id
}

func TestAChildsOutputCanBeReadAfterItsExit(t *testing.T) {
	t.Parallel()
	child := startChild(t, script(`read -r line; echo "got $line"; exit 3`), proc.Options{})
	fmt.Fprintln(child.Stdin, "this")
	exit := child.Wait()
	output, err := io.ReadAll(child.Stdout)
	if string(output) != "got this\n" || err != nil || exit.String() != "exit status 3" || exit.Success() || child.Running() {
		t.Errorf("output %q, %v, %v", output, err, exit)
	}
}

func TestTheEndOfStderrIsKeptWhereverItGoes(t *testing.T) {
	t.Parallel()
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	testbed.Must(t, err)
	defer file.Close()
	var copied strings.Builder
	for _, stderr := range []io.Writer{nil, &copied, file} {
		cmd := script(`yes é | head -n 10000 >&2; echo end >&2`)
		cmd.Stderr = stderr
		child := startChild(t, cmd, proc.Options{})
		child.Wait()
		if want := strings.Repeat("é\n", 1364) + "end\n"; child.Stderr() != want {
			t.Errorf("with %T, kept %d bytes, not the last %d", stderr, len(child.Stderr()), len(want))
		}
	}
	if copied.Len() != 30004 {
		t.Errorf("the writer got %d bytes", copied.Len())
	}
}

func TestTerminateAsksAndStopDoesNot(t *testing.T) {
	t.Parallel()
	const polite = `trap 'exit 7' TERM; (trap '' TERM; exec sh -c 'echo $$; exec sleep 600') 2>&- & wait`
	for _, options := range []proc.Options{{}, {Unguarded: true}} {
		for want, end := range map[string]func(*proc.Child) proc.Exit{
			"exit status 7":  func(c *proc.Child) proc.Exit { return c.Terminate(time.Minute) },
			"signal: killed": func(c *proc.Child) proc.Exit { return c.Stop(time.Millisecond) },
		} {
			child := startChild(t, script(polite), options)
			stubborn := announced(t, child)
			if got := end(child).String(); got != want {
				t.Errorf("%+v: %s, want %s", options, got, want)
			}
			ends(t, stubborn)
		}
	}
}

func TestWhatAChildLeavesInASharedGroupRunsUntilTheGroupEnds(t *testing.T) {
	t.Parallel()
	var group proc.Group
	child := startChild(t, script(`sleep 600 & echo $!`), proc.Options{Group: &group})
	left := announced(t, child)
	if exit := child.Wait(); !exit.Success() || left.Life() != proc.Running {
		t.Errorf("%v, and what it left has life %v", exit, left.Life())
	}
	group.End()
	ends(t, left)
}

func TestAMissingProgramIsAnError(t *testing.T) {
	t.Parallel()
	if _, err := proc.Start(exec.Command("/no/such/program"), proc.Options{Pipes: true}); !os.IsNotExist(err) {
		t.Error(err)
	}
}
