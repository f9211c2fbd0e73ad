package headless

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/proc"
	"session-bridge/internal/text"
)

// writeTimeout is how long a server may leave its stdin unread before it counts as dead.
const writeTimeout = 10 * time.Second

// process is a running language server, and the stream of its stdio.
// The server and its children end with us, even after kill -9.
type process struct {
	stdin, stdout *os.File
	group         proc.Group
	stderr        tail
	exited        chan struct{}
}

func startProcess(program string, args, env []string, folder string) (*process, error) {
	p := &process{exited: make(chan struct{})}
	var theirs [2]*os.File
	var err error
	defer func() {
		for _, end := range theirs {
			_ = end.Close()
		}
		if err != nil {
			_ = p.Close()
		}
	}()
	if theirs[0], p.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	if p.stdout, theirs[1], err = os.Pipe(); err != nil {
		return nil, err
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = folder, append(os.Environ(), env...), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], &p.stderr
	if err = p.group.Start(cmd); err != nil {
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
	_ = p.stdin.SetWriteDeadline(time.Now().Add(writeTimeout))
	n, err := p.stdin.Write(data)
	if err != nil {
		_ = p.Close() // Half a message has broken the stream for good.
	}
	return n, err
}

// Close ends the server and its children.
func (p *process) Close() error {
	_, _ = p.stdin.Close(), p.stdout.Close()
	p.group.End()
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
