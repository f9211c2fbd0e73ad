package jobs

import (
	"errors"
	"os/exec"
	"syscall"
	"time"

	"session-bridge/internal/proc"
)

// family is Claude Code and all that it starts. It reaps every child of this
// process, so there can be only one, and no other command may run meanwhile.
type family struct {
	// exited is closed once Claude Code has ended, and status then says how.
	exited chan struct{}
	status syscall.WaitStatus

	group   proc.Group
	allGone chan struct{}
}

// startFamily starts claude, whose streams must be files.
func startFamily(claude *exec.Cmd) (*family, error) {
	proc.AdoptOrphans()
	f := &family{exited: make(chan struct{}), allGone: make(chan struct{})}
	if err := f.group.Start(claude); err != nil {
		f.group.Signal(syscall.SIGKILL)
		return nil, err
	}
	go f.reap(claude.Process.Pid)
	return f, nil
}

func (f *family) reap(claude int) {
	defer close(f.allGone)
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
		}
	}
}

// end stops whatever still runs. The group is not enough: Claude Code gives
// each shell command a session of its own.
func (f *family) end() {
	var strays []proc.ID
	if !isClosed(f.exited) {
		strays = proc.Descendants()
		// Claude Code saves its transcript and stops its own commands.
		f.group.Signal(syscall.SIGTERM)
		closesWithin(f.exited, proc.Grace)
	}
	f.group.Signal(syscall.SIGKILL)
	for deadline := time.Now().Add(proc.Grace); time.Now().Before(deadline); strays = proc.Descendants() {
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
