package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/server"
)

// Endpoint is the path of the HTTP server's only resource.
const Endpoint = "/mcp"

const (
	// maxBody holds the longest message even if JSON escapes every byte of it.
	maxBody = 32 << 20
	// sessionIdle frees the sessions of clients that went without a word.
	sessionIdle = 24 * time.Hour
	// stopGrace lets cancelled calls put back the mail that they hold.
	stopGrace = 3 * time.Second
)

// ServeStreamable serves any number of clients over Streamable HTTP until ctx ends.
func (s *Server) ServeStreamable(ctx context.Context, listener net.Listener, token Token, stderr io.Writer) error {
	transport := server.NewStreamableHTTPServer(s.mcp, server.WithStateful(true), server.WithSessionIdleTTL(sessionIdle),
		server.WithMaxRequestBodyBytes(maxBody), server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)))
	routes := http.NewServeMux()
	routes.Handle(Endpoint, s.settling(transport))
	web := &http.Server{
		Handler: guard(token, routes), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 10 * time.Minute,
		ErrorLog: log.New(stderr, "bridge mcp: ", 0), BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if web.Shutdown(grace) != nil {
		return web.Close()
	}
	return nil
}

// exchange is one HTTP request, as the handovers see it.
type exchange struct {
	http.ResponseWriter

	handovers *handovers
	// client is the scope of the request's id: its session, or without one the request itself.
	client string
	// expected is the call whose result is watched, if any.
	expected callKey
}

type exchangeKey struct{}

// settling shows the handovers what comes and goes, and withholds a result that was never written.
func (s *Server) settling(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, "The request is larger than 32 MiB.", http.StatusRequestEntityTooLarge)
			return
		} else if err != nil {
			http.Error(w, "The request's body is incomplete.", http.StatusBadRequest)
			return
		}
		e := &exchange{ResponseWriter: w, handovers: &s.handovers, client: cmp.Or(r.Header.Get(server.HeaderKeySessionID), rand.Text())}
		defer func() { s.handovers.abandon(e.expected) }()
		s.handovers.read(e.client, body)
		r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, e))
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(e, r)
	})
}

// Write relies on mcp-go writing each message in one call, bare or as an event.
func (e *exchange) Write(data []byte) (int, error) {
	n, err := e.ResponseWriter.Write(data)
	if err == nil {
		err = http.NewResponseController(e.ResponseWriter).Flush()
	}
	e.handovers.wrote(e.client, bytes.TrimPrefix(data, []byte("event: message\ndata: ")), err)
	return n, err
}

// Flush tells mcp-go that it can stream.
func (e *exchange) Flush() { _ = http.NewResponseController(e.ResponseWriter).Flush() }
