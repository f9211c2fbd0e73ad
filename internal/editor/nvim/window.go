// Package nvim is the back end for a running Neovim, over its own RPC socket.
// It needs no plugin: the first call leaves bridge.lua in Neovim's memory.
package nvim

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"runtime"
	"strings"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
	"session-bridge/internal/proc"
	"session-bridge/internal/workspace"
)

//go:embed bridge.lua
var source string

// Window is one Neovim.
type Window struct {
	socket  string
	started time.Time
	folder  string
	conn    *connection
	// hosts says that the session runs in one of its terminals.
	hosts bool
	// channel is Neovim's number for conn, once it has been needed.
	channel int64
}

var _ backend.Window = (*Window)(nil)

// connect reports whether Neovim runs, and learns its folder if it can.
func (w *Window) connect(ctx context.Context) bool {
	var err error
	if w.conn, err = dial(w.socket); err != nil {
		return stalled(err, w.socket, runtime.GOOS, proc.Args)
	}
	if w.folder = folderOfPeer(w.conn.conn); w.folder == "" && w.call(ctx, "folder", nil, &w.folder) == nil {
		w.folder = workspace.Real(w.folder)
	}
	return true
}

// Identity has no folder if connect could not learn it.
func (w *Window) Identity() backend.Identity {
	id := backend.Identity{Kind: backend.Neovim, Name: "Neovim", Socket: w.socket, Used: w.started.UnixMilli()}
	if w.hosts {
		id.Priority = 2
	}
	if w.folder != "" {
		id.Folders = []string{w.folder}
	}
	return id
}

// Close hangs up, which also withdraws what Neovim has not begun.
func (w *Window) Close() {
	if w.conn != nil {
		_ = w.conn.conn.Close()
	}
}

// call runs a function of bridge.lua. Both ways carry JSON, which has no handles to decode.
func (w *Window) call(ctx context.Context, function string, params, result any) error {
	if w.conn == nil {
		return busy("takes no connections")
	}
	if err := w.conn.checkNotBusy(ctx); err != nil {
		return err
	}
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	// Each release of the module has its own name, since several may use one Neovim.
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(source))
	module := fmt.Sprintf("package.loaded['session-bridge-%x']", sum.Sum32())
	run := fmt.Sprintf("return %s and %[1]s(...)", module)
	answer, err := w.conn.awaitUnlessBusy(ctx, w.conn.send("nvim_exec_lua", run, []any{function, string(encoded)}))
	if err == nil && answer == nil {
		load := fmt.Sprintf("%s = (function() %s\nend)() %s", module, source, run)
		answer, err = w.conn.awaitUnlessBusy(ctx, w.conn.send("nvim_exec_lua", load, []any{function, string(encoded)}))
	}
	if err != nil {
		return err
	}
	return decode(answer, result)
}

func decode(answer, result any) error {
	encoded, _ := answer.(string)
	var reply struct {
		Result  json.RawMessage
		Fault   *fault.Error
		Refusal *lsp.Error
	}
	switch err := json.Unmarshal([]byte(encoded), &reply); {
	case err != nil:
		return fmt.Errorf("reading Neovim's answer: %w", err)
	case reply.Fault != nil:
		return reply.Fault
	case reply.Refusal != nil:
		return reply.Refusal
	case result == nil || reply.Result == nil:
		return nil
	}
	return json.Unmarshal(reply.Result, result)
}

// State is what the user sees. In a terminal or a file tree, the active file is that of the window before.
func (w *Window) State(ctx context.Context) (state backend.State, err error) {
	err = w.call(ctx, "state", nil, &state)
	return state, err
}

// Unsaved lists the modified buffers.
func (w *Window) Unsaved(ctx context.Context) (paths []string, err error) {
	err = w.call(ctx, "unsaved", nil, &paths)
	return paths, err
}

// UnsavedText returns the modified buffers.
func (w *Window) UnsavedText(ctx context.Context) (buffers []backend.Buffer, err error) {
	err = w.call(ctx, "unsaved_text", nil, &buffers)
	return buffers, err
}

// Open loads files into buffers that stay unlisted.
func (w *Window) Open(ctx context.Context, paths []string) (buffers []backend.Buffer, err error) {
	err = w.call(ctx, "open", paths, &buffers)
	return buffers, err
}

// Problems returns what vim.diagnostic holds.
func (w *Window) Problems(ctx context.Context, path string) (problems []backend.Problem, err error) {
	err = w.call(ctx, "problems", path, &problems)
	return problems, err
}

// Excludes translates 'wildignore'.
func (w *Window) Excludes(ctx context.Context) ([]string, error) {
	var patterns []string
	err := w.call(ctx, "wildignore", nil, &patterns)
	for i, pattern := range patterns {
		patterns[i] = "**/" + strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(pattern, "**/"), "*/"), "/")
	}
	return patterns, err
}

// Sync passes changes to the language servers, for which Neovim watches no files on Linux.
func (w *Window) Sync(ctx context.Context, changes []tree.Change, all bool) error {
	type file struct {
		Path string `json:"path"`
		At   int64  `json:"at"`
		Gone bool   `json:"gone"`
	}
	const most = 20_000
	files := make([]file, 0, min(len(changes), most))
	for _, change := range changes[:cap(files)] {
		files = append(files, file{change.Path, change.At.UnixMicro(), change.Gone})
	}
	// tsserver relies on a watcher of its own, which needs a moment.
	unnoticed := tree.Recent(changes, language.Script)
	return w.call(ctx, "sync", map[string]any{"files": files, "all": all && len(changes) <= most, "started": w.started.UnixMicro(), "load": unnoticed}, nil)
}
