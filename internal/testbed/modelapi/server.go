// Package modelapi is a scripted API on loopback, in the forms of Anthropic, OpenAI and Google. It stands in for the
// model, so that tests can run the agents' real clients without an account.
package modelapi

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Key is the made-up API key that Env gives to clients.
const Key = "sk-ant-made-up-key-for-tests-0123456789"

// patience bounds WaitFor. It is generous because a loaded machine is no failure.
const patience = 60 * time.Second

// A Script plays the model. It is called concurrently, once for each request,
// and may block until Request.Done.
type Script func(Request) Reply

// Server is a running scripted API.
type Server struct {
	// URL is the API's base address.
	URL string
	// PlainMarker, set before any client starts, passes requests without tools to the script if they hold it.
	PlainMarker string

	t      testing.TB
	script Script

	mu       sync.Mutex
	requests []Request
	arrived  chan struct{} // closed and replaced at each request
}

// Start serves script until the test ends. Requests that offer no tools, such
// as those for a session's title, are answered without it and are not recorded.
func Start(t testing.TB, script Script) *Server {
	t.Helper()
	s := &Server{t: t, script: script, arrived: make(chan struct{})}
	ctx, release := context.WithCancel(context.Background())
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.Start()
	s.URL = server.URL
	t.Cleanup(func() {
		release()
		server.Close()
	})
	return s
}

// Env returns the variables that point Claude Code at this server alone.
func (s *Server) Env() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.URL,
		"ANTHROPIC_API_KEY=" + Key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
}

// Requests returns the requests so far, oldest first. A request is listed as
// soon as it arrives, before the script has answered it.
func (s *Server) Requests() []Request {
	requests, _ := s.snapshot()
	return requests
}

// WaitFor returns the oldest request, past or future, that match accepts. It
// fails the test, naming what, if none comes.
func (s *Server) WaitFor(what string, match func(Request) bool) Request {
	s.t.Helper()
	deadline := time.After(patience)
	for {
		requests, arrived := s.snapshot()
		if i := slices.IndexFunc(requests, match); i >= 0 {
			return requests[i]
		}
		select {
		case <-arrived:
		case <-deadline:
			for i, r := range requests {
				s.t.Logf("request %d: %s", i+1, r)
			}
			s.t.Fatalf("the model never got %s", what)
		}
	}
}

// WaitForText returns the oldest request whose new text or results hold text.
func (s *Server) WaitForText(text string) Request {
	s.t.Helper()
	return s.WaitFor("the text "+text, func(r Request) bool { return r.Brings(text) })
}

func (s *Server) snapshot() ([]Request, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests), s.arrived
}

func (s *Server) record(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	close(s.arrived)
	s.arrived = make(chan struct{})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	dialect, known := dialectOf(r.URL.Path)
	if r.Method != http.MethodPost || !known {
		writeError(w, http.StatusNotFound, "only requests for a model's turn are scripted")
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client was ended in mid-request
	}
	request, err := dialect.parse(r, body)
	if err != nil {
		s.t.Errorf("the scripted API cannot read a request: %v", err)
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	if len(request.Tools) == 0 && (s.PlainMarker == "" || !strings.Contains(request.Text, s.PlainMarker)) {
		dialect.write(Say("Scripted session"), w, request.Model)
		return
	}
	s.record(request)
	if reply := s.script(request); reply.Status != 0 {
		writeError(w, reply.Status, reply.Text)
	} else {
		dialect.write(reply, w, request.Model)
	}
}
