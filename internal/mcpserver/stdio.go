package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"session-bridge/internal/tool"
	"session-bridge/internal/trace"
)

// ServeStdio serves one client until it hangs up or ctx ends.
//
// mcp-go's transport runs at most 100 tool calls, lets those that wait stall the rest, and exits when a burst fills
// its queue. So each tool call gets a goroutine here, and the transport reads all other messages.
func (s *Server) ServeStdio(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	c := &stdioClient{server: s, lines: bufio.NewReaderSize(stdin, 64<<10), stdout: stdout}
	transport := server.NewStdioServer(s.mcp)
	transport.SetErrorLogger(log.New(stderr, "bridge mcp: ", 0))
	transport.SetContextFunc(func(session context.Context) context.Context {
		c.ctx, c.hangUp = context.WithCancel(session)
		return session
	})
	err := transport.Listen(ctx, c, c)
	c.close()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// stdioClient stands between a client's streams and mcp-go's transport.
type stdioClient struct {
	server *Server
	// ctx holds the client's MCP session, and ends with hangUp.
	ctx    context.Context
	hangUp context.CancelFunc

	lines *bufio.Reader
	// unread is the rest of the line that the transport is reading.
	unread []byte

	writing sync.Mutex
	stdout  io.Writer

	// starting keeps a call from being added to running once close waits for it.
	starting sync.Mutex
	running  sync.WaitGroup
}

// close cancels the running calls, and waits until they have put back the mail that they hold.
func (c *stdioClient) close() {
	c.starting.Lock()
	if c.hangUp != nil {
		c.hangUp()
	}
	c.starting.Unlock()
	c.running.Wait()
}

// Read gives the transport the lines that are neither tool calls nor refused.
func (c *stdioClient) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		line, whole, err := readLine(c.lines, tool.MaxRequest)
		if len(line) == 0 {
			return 0, err
		} else if !whole {
			c.send(protocolError(idAtEdges(line), mcp.INVALID_REQUEST, tooLarge))
		} else if ctx, call, refusal := c.server.admit(c.ctx, "", line); refusal != nil {
			c.send(refusal)
		} else if call != nil {
			c.start(ctx, call, line)
		} else {
			c.unread = line
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *stdioClient) start(ctx context.Context, call *call, request []byte) {
	c.starting.Lock()
	defer c.starting.Unlock()
	if c.ctx.Err() != nil {
		return
	}
	c.running.Go(func() {
		written := false
		defer func() {
			if crash := recover(); crash != nil {
				trace.Panic(crash)
				c.send(protocolError(readEnvelope(request).ID, mcp.INTERNAL_ERROR, "The call crashed. This is a bug in bridge."))
			}
			c.server.calls.finish(call, written)
		}()
		if response := c.server.mcp.HandleMessage(ctx, request); response != nil {
			written = c.send(response)
		}
	})
}

// send reports whether the message itself was written.
func (c *stdioClient) send(message mcp.JSONRPCMessage) bool {
	line, err := json.Marshal(message)
	if err == nil {
		_, err = c.Write(append(line, '\n'))
	} else if result, ok := message.(mcp.JSONRPCResponse); ok {
		c.send(mcp.NewJSONRPCError(result.ID, mcp.INTERNAL_ERROR, "The result has no JSON form: "+err.Error(), nil))
	}
	return err == nil
}

// Write relies on mcp-go writing each message in one call.
func (c *stdioClient) Write(line []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.stdout.Write(line)
}

// readLine returns the next line. Of one that is longer than limit it keeps only the two ends, and whole is false.
func readLine(lines *bufio.Reader, limit int) (line []byte, whole bool, err error) {
	const edge = 2 * MaxName
	var pieces [][]byte
	var tail []byte
	size := 0
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = lines.ReadSlice('\n')
		if size += len(piece); size <= limit || pieces == nil {
			pieces = append(pieces, bytes.Clone(piece))
		} else {
			pieces = [][]byte{pieces[0]}
		}
		tail = append(tail[max(0, len(tail)-edge):], piece[max(0, len(piece)-edge):]...)
		if len(piece) > edge {
			tail = tail[len(tail)-edge:]
		}
	}
	switch {
	case size > limit:
		return slices.Concat(pieces[0][:min(len(pieces[0]), edge)], tail), false, err
	case len(pieces) == 1:
		return pieces[0], true, err
	}
	return slices.Concat(pieces...), true, err
}
