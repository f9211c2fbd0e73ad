package headless

import (
	"context"
	"encoding/json"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"session-bridge/internal/editor/lsp"
)

// statusTask stands among the progress tokens for rust-analyzer's own status.
const statusTask = "status"

// push is the last diagnostics that came for a file.
type push struct {
	diagnostics []lsp.Kept[lsp.Diagnostic]
	at          time.Time
}

// incoming has the parameters of every message from a server that is acted on.
type incoming struct {
	URI         lsp.URI
	Version     *int
	Diagnostics []lsp.Kept[lsp.Diagnostic]
	Token       json.RawMessage
	Value       struct{ Kind string }
	Quiescent   bool
	Items       []struct{ Section string }
	Edit        lsp.WorkspaceEdit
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
	case "experimental/serverStatus":
		s.recordTask(statusTask, !params.Quiescent)
	case "workspace/configuration":
		sections := make([]any, len(params.Items))
		for i, item := range params.Items {
			if item.Section == s.spec.Name {
				sections[i] = s.settings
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
		// The known servers all report on a file that has just been opened.
		Certain: !changed.IsZero() && (s.versioned || s.spec.known),
	}, nil
}
