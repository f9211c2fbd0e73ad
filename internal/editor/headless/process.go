package headless

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"session-bridge/internal/text"
)

// writePatience is how long a server may leave its stdin unread before it counts as dead.
const writePatience = 10 * time.Second

// process is a running language server, and the stream of its stdio.
//
// It shares a process group with a shell that waits on a pipe from us and then
// kills the group. So the server and its children end with us even after kill -9.
type process struct {
	stdin, stdout *os.File
	lifeline      *os.File
	complaints    tail
	exited        chan struct{}
}

func startProcess(program string, args, env []string, folder string) (*process, error) {
	p := &process{exited: make(chan struct{})}
	var theirs [3]*os.File
	var err error
	defer func() {
		for _, end := range theirs {
			_ = end.Close()
		}
		if err != nil {
			_ = p.Close()
		}
	}()
	if theirs[0], p.lifeline, err = os.Pipe(); err != nil {
		return nil, err
	}
	if theirs[1], p.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	if p.stdout, theirs[2], err = os.Pipe(); err != nil {
		return nil, err
	}
	// A group that loses its parent while a member is stopped gets SIGHUP. SIGTERM lets servers remove their temporary files.
	keeper := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0")
	keeper.Stdin, keeper.Dir, keeper.SysProcAttr = theirs[0], "/", &syscall.SysProcAttr{Setpgid: true}
	if err = keeper.Start(); err != nil {
		return nil, err
	}
	go func() { _ = keeper.Wait() }()

	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = folder, append(os.Environ(), env...), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[1], theirs[2], &p.complaints
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: keeper.Process.Pid}
	if err = cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
		_ = p.Close()
	}()
	return p, nil
}

func (p *process) Read(data []byte) (int, error) { return p.stdout.Read(data) }

func (p *process) Write(data []byte) (int, error) {
	_ = p.stdin.SetWriteDeadline(time.Now().Add(writePatience))
	n, err := p.stdin.Write(data)
	if err != nil {
		_ = p.Close() // Half a message has broken the stream for good.
	}
	return n, err
}

// Close ends the server and its children.
func (p *process) Close() error {
	for _, end := range []*os.File{p.stdin, p.stdout, p.lifeline} {
		_ = end.Close()
	}
	return nil
}

// tail keeps the end of a server's stderr.
type tail struct {
	mu   sync.Mutex
	text string
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = text.Tail(t.text+string(data), 400)
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return text.Line(strings.TrimSpace(t.text))
}
