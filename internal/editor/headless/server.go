package headless

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// startTimeout ends a program that never answers, and so is no language server.
const startTimeout = 5 * time.Minute

// server is the client's side of one language server. It is safe for concurrent use.
type server struct {
	launch
	process process
	conn    *jsonrpc2.Conn
	lastID  atomic.Uint64
	// loads counts the starts and the ends of loading that the server has reported. It is odd during one.
	loads atomic.Uint64
	// registered says that the server has offered to be asked for diagnostics.
	registered atomic.Bool
	// used is when the pool last handed it out. The pool's lock guards it.
	used time.Time

	// ready is closed once info or startErr is set.
	ready    chan struct{}
	info     lsp.Info
	startErr error

	// syncing orders what the server is told about files, and guards mark, clock and epoch.
	syncing sync.Mutex
	mark    tree.Mark
	clock   int
	// epoch counts the syncs that found a change, on disk or unsaved.
	epoch int
	// running lets one command at a time collect edits.
	running sync.Mutex

	// mu guards what the server's own messages touch. It is never held while writing to the server.
	mu        sync.Mutex
	documents map[string]*openDocument
	pushed    map[string]push
	versioned bool
	tasks     map[string]bool
	// troubles has, by task, what the server could not load.
	troubles  map[string]string
	degraded  bool
	collected *[]lsp.WorkspaceEdit
}

func startServer(l launch, mark tree.Mark) (s *server, err error) {
	spec := l.spec
	s = &server{
		launch: l, mark: mark, ready: make(chan struct{}),
		documents: map[string]*openDocument{}, pushed: map[string]push{}, tasks: map[string]bool{}, troubles: map[string]string{},
	}
	if spec.Status != nil {
		s.tasks[statusTask] = true
	}
	args := spec.Command[1:]
	if spec.Flags != nil {
		args = slices.Concat(args, spec.Flags(l.program))
	}
	if s.process, err = startProcess(l.program, args, spec.Env, l.root); err != nil {
		return nil, fault.New(fault.Failed, "%s did not start: %w", spec.Name, err).WithHint("To get it: %s", spec.Get)
	}
	stream := jsonrpc2.NewBufferedStream(s.process, jsonrpc2.VSCodeObjectCodec{})
	s.conn = jsonrpc2.NewConn(context.Background(), stream, s, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	// A slow start goes on after the call that gave up on it, for the next one.
	go func() {
		defer close(s.ready)
		if s.startErr = s.initialize(l.root); s.startErr != nil {
			s.stop()
		}
	}()
	return s, nil
}

const clientCapabilities = `{
	"window": {"workDoneProgress": true},
	"experimental": {"serverStatusNotification": true},
	"workspace": {
		"applyEdit": true, "configuration": true, "symbol": {}, "executeCommand": {},
		"workspaceEdit": {"documentChanges": true, "resourceOperations": ["create"]},
		"didChangeWatchedFiles": {"dynamicRegistration": true}
	},
	"textDocument": {
		"synchronization": {}, "references": {}, "rename": {}, "formatting": {}, "callHierarchy": {}, "diagnostic": {"dynamicRegistration": %t},
		"definition": {"linkSupport": true}, "implementation": {"linkSupport": true},
		"hover": {"contentFormat": ["markdown", "plaintext"]},
		"documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
		"publishDiagnostics": {"versionSupport": true, "dataSupport": true},
		"codeAction": {
			"dataSupport": true, "isPreferredSupport": true, "disabledSupport": true, "resolveSupport": {"properties": ["edit"]},
			"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "refactor", "source"]}}
		}
	}
}`

func (s *server) initialize(root string) error {
	var result struct{ Capabilities map[string]json.RawMessage }
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	err := s.Request(ctx, "initialize", lsp.Object{
		"processId": os.Getpid(), "clientInfo": lsp.Object{"name": "bridge"},
		"rootUri": lsp.FileURI(root), "workspaceFolders": []lsp.Object{{"uri": lsp.FileURI(root), "name": filepath.Base(root)}},
		"capabilities": json.RawMessage(fmt.Sprintf(clientCapabilities, s.spec.RegistersPulls)), "initializationOptions": s.setup.Options,
	}, &result)
	if refusal, ok := errors.AsType[*lsp.Error](err); ok {
		return fault.New(fault.Failed, "%s did not start: %s", s.spec.Name, refusal.Message).WithHint("To get it: %s", s.spec.Get)
	} else if err != nil {
		return err
	}
	s.notify("initialized", lsp.Object{})
	if s.spec.RegistersPulls && s.awaitRegistration(ctx) && result.Capabilities != nil {
		result.Capabilities["diagnosticProvider"] = json.RawMessage("true")
	}
	s.info = lsp.Info{Name: s.spec.Name, Unit: document.UTF16, Capabilities: result.Capabilities}
	return nil
}

// awaitRegistration reports whether the server offers to be asked for diagnostics. An older one never does.
func (s *server) awaitRegistration(ctx context.Context) bool {
	// Its answer shows that it is done starting, however busy the machine is.
	_ = s.Request(ctx, "workspace/symbol", lsp.Object{"query": ""}, new(any))
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for !s.registered.Load() && lsp.Pause(ctx) == nil {
	}
	return s.registered.Load()
}

func (s *server) stop() { _ = s.process.Close() }

func (s *server) stopped() bool {
	select {
	case <-s.conn.DisconnectNotify():
		return true
	default:
		return false
	}
}

// notify ignores a failure, which the next request meets too.
func (s *server) notify(method string, params any) {
	_ = s.conn.Notify(context.Background(), method, params)
}

func (s *server) Info() lsp.Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	info := s.info
	info.Loading, info.Degraded = len(s.tasks) > 0, s.degraded
	info.Trouble = strings.Join(slices.Sorted(maps.Values(s.troubles)), " ")
	return info
}

func (s *server) Request(ctx context.Context, method string, params, result any) error {
	id, loads := s.lastID.Add(1), s.loads.Load()
	var raw json.RawMessage
	err := s.conn.Call(ctx, method, params, &raw, jsonrpc2.PickID(jsonrpc2.ID{Num: id}))
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return &lsp.Error{Code: int(refusal.Code), Message: refusal.Message}
	}
	switch {
	case err == nil && method != "initialize" && (loads%2 == 1 || s.loads.Load() != loads):
		// While rust-analyzer loads, it answers every question with nothing.
		return &lsp.Error{Code: lsp.CodeContentModified, Message: "it is loading the project"}
	case err == nil:
		return json.Unmarshal(raw, result)
	case ctx.Err() != nil:
		go s.notify("$/cancelRequest", lsp.Object{"id": id})
		return ctx.Err()
	}
	return s.exitError()
}

func (s *server) exitError() error {
	s.stop()
	s.process.Wait()
	said := text.Line(text.Tail(strings.TrimSpace(s.process.Stderr()), 400))
	return fault.New(fault.Failed, "the language server %s ended: %q", s.spec.Name, said).
		WithHint("The next call starts it again. If it is not properly installed: %s", s.spec.Get)
}

func (s *server) Run(ctx context.Context, command lsp.Command) ([]lsp.WorkspaceEdit, error) {
	s.running.Lock()
	defer s.running.Unlock()
	collect := func(into *[]lsp.WorkspaceEdit) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.collected = into
	}
	var edits []lsp.WorkspaceEdit
	collect(&edits)
	err := s.Request(ctx, "workspace/executeCommand", command, new(any))
	collect(nil)
	return edits, err
}
