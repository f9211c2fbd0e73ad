package jobs

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"session-bridge/internal/proc"
)

// termGrace is how long Claude Code gets to save its transcript and stop its own commands.
const termGrace = 2 * time.Second

// watchdogScript leads the job's process group. Its stdin is a pipe from the
// runner, so it ends the group if the runner dies. While it lives, the group's
// number can't pass to a stranger.
const watchdogScript = `trap '' TERM; read -r _; kill -s TERM 0; sleep 2; kill -s KILL 0`

// family is Claude Code and all that it starts. It reaps every child of this
// process, so there can be only one, and no other command may run meanwhile.
type family struct {
	// exited is closed once Claude Code has ended, and status then says how.
	exited chan struct{}
	status syscall.WaitStatus

	group        int
	lifeline     *os.File
	watchdogGone chan struct{}
	allGone      chan struct{}
}

// startFamily starts claude, whose streams must be files, under a watchdog.
func startFamily(claude *exec.Cmd) (*family, error) {
	adoptOrphans()
	watchdogEnd, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watchdogEnd.Close()
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Stdin, watchdog.Env = watchdogEnd, []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := watchdog.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	f := &family{
		group: watchdog.Process.Pid, lifeline: lifeline,
		exited: make(chan struct{}), watchdogGone: make(chan struct{}), allGone: make(chan struct{}),
	}
	claude.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: f.group}
	if err := claude.Start(); err != nil {
		return nil, errors.Join(err, watchdog.Process.Kill(), lifeline.Close())
	}
	go f.reap(claude.Process.Pid)
	return f, nil
}

func (f *family) reap(claude int) {
	defer close(f.allGone)
	watchdog := f.group
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == claude:
			f.status, claude = status, 0
			close(f.exited)
		case pid == watchdog:
			watchdog = 0
			close(f.watchdogGone)
		}
	}
}

// end stops whatever still runs. The group is not enough: Claude Code gives
// each shell command a session of its own.
func (f *family) end() {
	defer f.lifeline.Close()
	var strays []proc.ID
	if !isClosed(f.exited) {
		strays = descendants()
		f.signalGroup(syscall.SIGTERM)
		closesWithin(f.exited, termGrace)
	}
	f.signalGroup(syscall.SIGKILL)
	for deadline := time.Now().Add(termGrace); time.Now().Before(deadline); strays = descendants() {
		for _, stray := range strays {
			if stray.Life() == proc.Running {
				_ = syscall.Kill(stray.PID, syscall.SIGKILL)
			}
		}
		if closesWithin(f.allGone, 20*time.Millisecond) {
			return
		}
	}
}

func (f *family) signalGroup(signal syscall.Signal) {
	if !isClosed(f.watchdogGone) {
		_ = syscall.Kill(-f.group, signal)
	}
}

// descendants returns the running processes below this one.
func descendants() []proc.ID {
	children := childrenByParent()
	var found []proc.ID
	for pending := []int{os.Getpid()}; len(pending) > 0; pending = pending[1:] {
		for _, pid := range children[pending[0]] {
			pending = append(pending, pid)
			if id, ok := proc.Find(pid); ok {
				found = append(found, id)
			}
		}
		delete(children, pending[0])
	}
	return found
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func closesWithin(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}
