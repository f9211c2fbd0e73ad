package mcpserver

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"

	"github.com/mark3labs/mcp-go/server"
)

// workers is mcp-go's most. A blocked ask holds one, and its default is five.
const workers = 100

// ServeStdio serves one client until it hangs up or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	stdio := server.NewStdioServer(s.mcp)
	stdio.SetErrorLogger(log.New(stderr, "bridge mcp: ", 0))
	server.WithWorkerPoolSize(workers)(stdio)
	err := stdio.Listen(ctx, &incoming{lines: bufio.NewReader(stdin), handovers: &s.handovers}, outgoing{stdout, &s.handovers})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// incoming shows each line to the handovers before mcp-go reads it.
type incoming struct {
	lines     *bufio.Reader
	handovers *handovers
	unread    []byte
}

func (in *incoming) Read(p []byte) (int, error) {
	if len(in.unread) == 0 {
		var err error
		if in.unread, err = in.lines.ReadSlice('\n'); len(in.unread) == 0 {
			return 0, err
		}
		in.handovers.read("", in.unread)
	}
	n := copy(p, in.unread)
	in.unread = in.unread[n:]
	return n, nil
}

// outgoing relies on mcp-go writing each message in one call.
type outgoing struct {
	stdout    io.Writer
	handovers *handovers
}

func (out outgoing) Write(line []byte) (int, error) {
	n, err := out.stdout.Write(line)
	out.handovers.wrote("", line, err)
	return n, err
}
