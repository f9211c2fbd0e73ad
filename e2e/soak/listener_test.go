package soak

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"session-bridge/internal/testbed"
)

// listener is a shell session whose listening process is started again whenever it ends.
type listener struct {
	name    string
	process atomic.Pointer[os.Process]
	// reading is locked while nobody is to read the process's output.
	reading sync.Mutex
}

func (s *soak) listener(ctx context.Context, name, binary string, flags ...string) *listener {
	l := &listener{name: name}
	s.Run(s.command(binary, name, "start")).Exits(0)
	s.running.Go(func() {
		for ctx.Err() == nil {
			l.run(ctx, s, s.command(binary, name, append([]string{"listen", "--json"}, flags...)...))
			pause(ctx, 100*time.Millisecond)
		}
	})
	return l
}

func (l *listener) run(ctx context.Context, s *soak, cmd *exec.Cmd) {
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.T.Error(err)
		return
	}
	l.process.Store(cmd.Process)
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	lines := bufio.NewScanner(stdout)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		var m message
		// A killed process may leave half a line.
		if json.Unmarshal(lines.Bytes(), &m) == nil && m.ID != "" {
			s.noteShown(m)
		}
		l.reading.Lock()
		l.reading.Unlock() //nolint:staticcheck // Passing the lock is the point.
	}
	_ = cmd.Wait()
}

func (l *listener) signal(signal syscall.Signal) {
	if process := l.process.Load(); process != nil {
		_ = process.Signal(signal)
	}
}

// pair is two servers that no fault is aimed at. It returns one round trip, which says why it has failed, or "".
func (s *soak) pair(ctx context.Context) (roundTrip func() string) {
	asker, answerer := s.ConnectMCP(s.command(s.binary, "asker", "mcp"), nil), s.ConnectMCP(s.command(s.binary, "answerer", "mcp"), nil)
	asker.OK("mesh_start", nil)
	answerer.OK("mesh_start", nil)
	s.running.Go(func() {
		for ctx.Err() == nil {
			heard := answerer.Call("mesh_listen", testbed.Args{"timeoutSeconds": 1}).Text()
			// A reply fails while the disk is full.
			for id := messageIDs.FindStringSubmatch(heard); id != nil && ctx.Err() == nil; pause(ctx, 50*time.Millisecond) {
				if !answerer.Call("mesh_reply", testbed.Args{"id": id[1], "text": "Yes."}).IsError {
					break
				}
			}
		}
	})
	return func() string {
		if result := asker.Call("mesh_ask", testbed.Args{"peer": "answerer", "text": "Still there?", "timeoutSeconds": 20}); result.IsError {
			return result.Text()
		}
		return ""
	}
}
