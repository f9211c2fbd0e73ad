package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"session-bridge/internal/tool"
)

// Endpoint is the path of the HTTP server's only resource.
const Endpoint = "/mcp"

const (
	// sessionIdle frees the sessions of clients that left without closing them.
	sessionIdle = 24 * time.Hour
	// stopGrace lets cancelled calls put back the mail that they hold.
	stopGrace = 3 * time.Second
)

// ServeStreamable serves any number of clients over Streamable HTTP until ctx ends.
func (s *Server) ServeStreamable(ctx context.Context, listener net.Listener, token Token, stderr io.Writer) error {
	transport := server.NewStreamableHTTPServer(s.mcp, server.WithStateful(true), server.WithSessionIdleTTL(sessionIdle),
		server.WithMaxRequestBodyBytes(tool.MaxRequest), server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)))
	routes := http.NewServeMux()
	routes.Handle(Endpoint, s.admitting(transport))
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

// admitting applies the limits to each request, and follows a tool call until its result is written.
func (s *Server) admitting(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > tool.MaxRequest {
			http.Error(w, tooLarge, http.StatusRequestEntityTooLarge)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, tool.MaxRequest))
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			http.Error(w, tooLarge, http.StatusRequestEntityTooLarge)
			return
		} else if err != nil {
			http.Error(w, "The request's body is incomplete.", http.StatusBadRequest)
			return
		}
		// An id belongs to its session, or without one to this request alone.
		ctx, call, refusal := s.admit(r.Context(), cmp.Or(r.Header.Get(server.HeaderKeySessionID), rand.Text()), body)
		if refusal != nil {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(refusal)
			return
		}
		r = r.WithContext(ctx)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if call != nil {
			watched := &resultWriter{ResponseWriter: w}
			defer func() { s.calls.finish(call, watched.written) }()
			w = watched
		}
		next.ServeHTTP(w, r)
	})
}

// resultWriter notes whether the response to a tool call has held its result.
type resultWriter struct {
	http.ResponseWriter

	written bool
}

// Write relies on mcp-go writing each message in one call, bare or as an event.
func (w *resultWriter) Write(data []byte) (int, error) {
	n, err := w.ResponseWriter.Write(data)
	if err == nil {
		err = http.NewResponseController(w.ResponseWriter).Flush()
	}
	var message struct{ Result *struct{} }
	if err == nil && json.Unmarshal(bytes.TrimPrefix(data, []byte("event: message\ndata: ")), &message) == nil {
		w.written = w.written || message.Result != nil
	}
	return n, err
}

// Flush tells mcp-go that it can stream.
func (w *resultWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }
