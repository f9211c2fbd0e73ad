package headless

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"session-bridge/internal/editor/lsp"
)

// statusTask is the progress token that we give to rust-analyzer's own status.
const statusTask = "status"

// push is the last diagnostics that came for a file.
type push struct {
	diagnostics []lsp.Kept[lsp.Diagnostic]
	at          time.Time
}

// incoming has the parameters of every message from a server that is acted on.
type incoming struct {
	URI             lsp.URI
	Version         *int
	Diagnostics     []lsp.Kept[lsp.Diagnostic]
	Token           json.RawMessage
	Value           struct{ Kind, Title, Message string }
	Quiescent       bool
	Health, Message string
	Registrations   []struct{ Method string }
	Items           []struct{ Section string }
	Edit            lsp.WorkspaceEdit
}

// Handle takes the server's notifications and requests, in order.
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params incoming
	if request.Params != nil {
		_ = json.Unmarshal(*request.Params, &params)
	}
	result := s.receive(request.Method, params)
	if !request.Notif {
		// Reading must go on while the reply waits for room in the pipe.
		go func() { _ = conn.Reply(ctx, request.ID, result) }()
	}
}

func (s *server) receive(method string, params incoming) (result any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method {
	case "textDocument/publishDiagnostics":
		s.recordPush(params)
	case "$/progress":
		s.recordTask(string(params.Token), params.Value.Kind == "begin" || params.Value.Kind == "report")
		// gopls shows a project that it can't load as work that lasts until that is mended.
		if params.Value.Kind != "report" {
			s.recordTrouble(string(params.Token), strings.HasPrefix(params.Value.Title, "Error"), params.Value.Message)
		}
	case "experimental/serverStatus":
		s.recordTask(statusTask, !params.Quiescent)
		if params.Quiescent == (s.loads.Load()%2 == 1) {
			s.loads.Add(1)
		}
		if s.spec.Status != nil {
			params.Message = s.spec.Status(params.Message)
		}
		s.recordTrouble(statusTask, params.Health != "ok", params.Message)
		s.degraded = params.Health == "warning"
	case "client/registerCapability":
		for _, registration := range params.Registrations {
			s.registered.CompareAndSwap(false, registration.Method == "textDocument/diagnostic")
		}
	case "workspace/configuration":
		sections := make([]any, len(params.Items))
		for i, item := range params.Items {
			if sections[i] = s.setup.Sections[item.Section]; item.Section == s.spec.Name {
				sections[i] = s.setup.Options
			}
		}
		return sections
	case "workspace/applyEdit":
		if s.collected != nil {
			*s.collected = append(*s.collected, params.Edit)
		}
		return lsp.Object{"applied": s.collected != nil}
	}
	return nil
}

func (s *server) recordTask(token string, running bool) {
	if delete(s.tasks, token); running {
		s.tasks[token] = true
	}
}

func (s *server) recordTrouble(token string, troubled bool, message string) {
	if delete(s.troubles, token); troubled {
		s.troubles[token] = cmp.Or(message, "it gives no reason")
	}
}

func (s *server) recordPush(params incoming) {
	path := params.URI.Path()
	s.versioned = s.versioned || params.Version != nil
	if open := s.documents[path]; open != nil && s.versioned && (params.Version == nil || *params.Version != open.version) {
		return
	}
	s.pushed[path] = push{diagnostics: params.Diagnostics, at: time.Now()}
}

func (s *server) Pushes(_ context.Context, path string) (lsp.Pushes, error) {
	if s.stopped() {
		return lsp.Pushes{}, s.exitError()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var changed time.Time
	if open := s.documents[path]; open != nil {
		changed = open.changed
	}
	last := s.pushed[path]
	return lsp.Pushes{
		SinceChange: float64(time.Since(changed).Milliseconds()),
		SincePush:   float64(time.Since(last.at).Milliseconds()),
		Current:     last.at.After(changed),
		Final:       s.spec.ParsesOnOpen,
		// The known servers all report on a file that has just been opened.
		Certain: !changed.IsZero() && (s.versioned || s.spec.known),
	}, nil
}
