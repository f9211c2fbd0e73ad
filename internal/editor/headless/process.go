package headless

import (
	"os"
	"os/exec"
	"time"

	"session-bridge/internal/proc"
)

// writeTimeout is how long a server may leave its stdin unread before it counts as dead.
const writeTimeout = 10 * time.Second

// process is a running language server, as the stream of its stdio.
// The server and its children end with us, even after kill -9.
type process struct{ *proc.Child }

func startProcess(program string, args, env []string, folder string) (process, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), env...)
	child, err := proc.Start(cmd, proc.Options{Pipes: true})
	if err == nil {
		go func() {
			<-child.Exited()
			_ = process{child}.Close()
		}()
	}
	return process{child}, err
}

func (p process) Read(data []byte) (int, error) { return p.Stdout.Read(data) }

func (p process) Write(data []byte) (int, error) {
	_ = p.Stdin.SetWriteDeadline(time.Now().Add(writeTimeout))
	n, err := p.Stdin.Write(data)
	if err != nil {
		_ = p.Close() // Half a message has broken the stream for good.
	}
	return n, err
}

// Close ends the server and its children.
func (p process) Close() error {
	_, _ = p.Stdin.Close(), p.Stdout.Close()
	p.End()
	return nil
}
