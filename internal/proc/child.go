package proc

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// drainLimit is how long a process that a child left behind may keep the child's output open.
const drainLimit = time.Second

// Options say how Start runs a child. With the zero value it gets a Group of its own.
type Options struct {
	// Pipes connects Child.Stdin and Child.Stdout to whichever of the two streams the command leaves nil.
	Pipes bool
	// Group is one to share with other children. Ending any of them ends them all.
	Group *Group
	// Unguarded leaves the child running if this process is killed. It is for a
	// program that notices that by itself, and that a signal would interrupt.
	Unguarded bool
	// Descendants makes Stop also end processes that have left the group. It
	// reaps every child of this process, so no other command may run meanwhile.
	Descendants bool
}

// Child is a running program, in a process group with whatever it starts. Its methods are safe for concurrent use.
type Child struct {
	// Stdin and Stdout are our ends of the pipes, if any. Both take deadlines, and the caller closes them.
	Stdin, Stdout *os.File

	pid    int
	group  *Group // nil if unguarded
	stderr fmt.Stringer
	// exit may be read once exited is closed. drained is closed after that, when the output has been copied.
	exit            Exit
	exited, drained chan struct{}
	// reaped is closed when this process has no children left. It is nil without Options.Descendants.
	reaped chan struct{}
}

// Start starts cmd, and replaces its SysProcAttr and WaitDelay. The end of the
// child's stderr is kept, whether cmd.Stderr is nil, a writer or a regular file.
func Start(cmd *exec.Cmd, options Options) (_ *Child, err error) {
	c := &Child{exited: make(chan struct{}), drained: make(chan struct{})}
	var theirInput, theirOutput *os.File
	defer func() {
		if _, _ = theirInput.Close(), theirOutput.Close(); err != nil {
			_, _ = c.Stdin.Close(), c.Stdout.Close()
		}
	}()
	if options.Pipes && cmd.Stdin == nil {
		if theirInput, c.Stdin, err = os.Pipe(); err != nil {
			return nil, err
		}
		cmd.Stdin = theirInput
	}
	if options.Pipes && cmd.Stdout == nil {
		if c.Stdout, theirOutput, err = os.Pipe(); err != nil {
			return nil, err
		}
		cmd.Stdout = theirOutput
	}
	c.stderr, cmd.WaitDelay = keepStderr(cmd), drainLimit
	if options.Descendants {
		adoptOrphans()
		c.reaped = make(chan struct{})
	}
	if options.Unguarded {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		err = cmd.Start()
	} else {
		c.group = cmp.Or(options.Group, new(Group))
		if err = c.group.Start(cmd); err != nil && options.Group == nil {
			c.group.Signal(syscall.SIGKILL)
		}
	}
	if err != nil {
		return nil, err
	}
	c.pid = cmd.Process.Pid
	go c.watch(cmd)
	return c, nil
}

func (c *Child) watch(cmd *exec.Cmd) {
	defer close(c.drained)
	if c.reaped != nil {
		go c.reapAll()
		<-c.exited
		_ = cmd.Wait() // It finds the process gone, but still waits for the output.
		return
	}
	if _ = cmd.Wait(); cmd.ProcessState != nil {
		c.exit = Exit{cmd.ProcessState.Sys().(syscall.WaitStatus)}
	}
	close(c.exited)
}

// PID is the child's process id.
func (c *Child) PID() int { return c.pid }

// Exited is closed once the child has exited. What it started may still run.
func (c *Child) Exited() <-chan struct{} { return c.exited }

// Running reports whether Exited is still open.
func (c *Child) Running() bool { return !closed(c.exited) }

// Wait waits until the child has exited and Stderr is complete.
func (c *Child) Wait() Exit {
	<-c.drained
	return c.exit
}

// Stderr returns the last 4 KiB of what the child has written there, unescaped.
func (c *Child) Stderr() string { return c.stderr.String() }

// Terminate sends SIGTERM to the group, gives the child the grace period to exit, and then acts as Stop.
func (c *Child) Terminate(grace time.Duration) Exit { return c.stop(syscall.SIGTERM, grace) }

// Stop gives the child the grace period to exit by itself, kills what is left
// of the group, and waits. Reading Stdout then comes to an end within a second.
func (c *Child) Stop(grace time.Duration) Exit { return c.stop(0, grace) }

// End has the group sent SIGTERM, and after Grace SIGKILL, even if this process exits first.
// It does not wait, and it does nothing to an unguarded child.
func (c *Child) End() {
	if c.group != nil {
		c.group.End()
	}
}

func (c *Child) stop(request syscall.Signal, grace time.Duration) Exit {
	var descendants []ID
	if c.Running() {
		if c.reaped != nil {
			// Where orphans can't be adopted, they can be found only while their parent lives.
			descendants = Descendants()
		}
		c.signal(request)
		closesWithin(c.exited, grace)
	}
	c.signal(syscall.SIGKILL)
	if c.reaped != nil {
		c.killAll(descendants)
	} else if !closesWithin(c.exited, Grace) {
		// The child has left its group, or the keeper was killed. It is not reaped, so the pid is still its own.
		_ = syscall.Kill(c.pid, syscall.SIGKILL)
	}
	_ = c.Stdout.SetReadDeadline(time.Now().Add(drainLimit))
	// Even SIGKILL does not end a process that is stuck in the kernel.
	if !closesWithin(c.drained, Grace) {
		return Exit{syscall.WaitStatus(syscall.SIGKILL)}
	}
	return c.exit
}

func (c *Child) signal(signal syscall.Signal) {
	if c.group != nil {
		c.group.Signal(signal)
	} else {
		_ = syscall.Kill(-c.pid, signal)
	}
}

// Exit says how a process ended. The zero value is success.
type Exit struct{ syscall.WaitStatus }

// Success reports whether the process exited with status 0.
func (e Exit) Success() bool { return e.WaitStatus == 0 }

func (e Exit) String() string {
	if e.Signaled() {
		return "signal: " + e.Signal().String()
	}
	return "exit status " + strconv.Itoa(e.ExitStatus())
}

func closed(c <-chan struct{}) bool {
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
