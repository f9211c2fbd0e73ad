package testbed

import (
	"bytes"
	"os/exec"
	"sync"
	"testing"
	"time"
)

// Output collects what a process writes, and can be read meanwhile.
type Output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// Process is a running command.
type Process struct {
	Cmd            *exec.Cmd
	Stdout, Stderr Output

	t    testing.TB
	done chan struct{}
	err  error
}

// Start starts a prepared command, collecting the output that it does not send elsewhere.
func (b *Bed) Start(cmd *exec.Cmd) *Process {
	b.T.Helper()
	p := &Process{Cmd: cmd, t: b.T, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.Stderr
	}
	Must(b.T, cmd.Start())
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	b.T.Cleanup(p.Kill)
	return p
}

// StartBridge starts the built binary in dir.
func (b *Bed) StartBridge(dir string, args ...string) *Process {
	b.T.Helper()
	return b.Start(b.Command(dir, Binary(b.T), args...))
}

// Wait waits for the process to end, and fails the test after Patience.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%.200q is still running\nstdout: %.2000s\nstderr: %.2000s", p.Cmd.Args, &p.Stdout, &p.Stderr)
	}
	return Result{Stdout: p.Stdout.String(), Stderr: p.Stderr.String(), Code: exitCode(p.t, p.err), t: p.t}
}

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Kill ends the process as kill -9 does, and waits for that.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill()
	<-p.done
}
