package editor

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/audit"
	"session-bridge/internal/config"
	"session-bridge/internal/editor"
	"session-bridge/internal/editor/backend"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/memorybed"
	"session-bridge/internal/tool"
	"session-bridge/internal/tools/capabilities"
	"session-bridge/internal/tools/edit"
	editortools "session-bridge/internal/tools/editor"
)

func TestInMemory(t *testing.T) {
	t.Parallel()
	p := memoryProject(t)
	window := memorybed.New(p.root)
	p.useWindows(window)
	conform(t, string(memorybed.Kind), p, memoryUser{window})
}

// memoryProject is the Go sample, for tools that run in the test's process.
func memoryProject(t *testing.T) *project {
	l := golang
	l.server = memorybed.ServerName
	p := &project{language: l, bed: testbed.New(t)}
	p.root = p.bed.Dir("my shöp")
	testbed.Must(t, os.CopyFS(p.root, os.DirFS(filepath.Join("testdata", l.extension))))
	p.write(".env", "TOKEN="+secret+"\n")
	p.write(".gitignore", "/out/\n")
	p.write(".git/HEAD", "ref: refs/heads/trunk\n")
	return p
}

// useWindows has the project's tools run in this process, with those editors and no language server of bridge's own.
func (p *project) useWindows(windows ...backend.Window) {
	dir, err := statedir.Find(p.bed.Getenv)
	testbed.Must(p.bed.T, err)
	finder := &editor.Finder{
		Dir: dir, Getenv: p.bed.Getenv,
		Settings: func() editor.Settings {
			return editor.Settings{Wait: cmp.Or(p.wait, testbed.Patience), Idle: time.Hour}
		},
		Windows: func(context.Context) []backend.Window { return windows },
	}
	p.bed.T.Cleanup(finder.Close)
	open := func(ctx context.Context) (*editor.View, error) { return finder.Open(ctx, p.root) }
	p.runner = &tool.Runner{
		Tools:    append(editortools.Tools(open), edit.Tools(open)...),
		Settings: func() (*config.Config, error) { return &config.Config{}, nil },
		Audit:    func(audit.Record) {},
	}
	p.runner.Tools = append(p.runner.Tools, capabilities.Tool(capabilities.Sources{
		Open: open, Tools: func() []*tool.Tool { return p.runner.Tools }, Denied: func(*tool.Tool) bool { return false },
	}))
}

// inProcess calls tools as the MCP server does, without one.
type inProcess struct {
	t      testing.TB
	runner *tool.Runner
	peer   *tool.Peer
}

func (c inProcess) run(name string, arguments args) (tool.Result, error) {
	encoded, err := json.Marshal(arguments)
	testbed.Must(c.t, err)
	output, err := c.runner.Run(c.t.Context(), tool.Request{Tool: name, Arguments: encoded, Peer: c.peer, Approve: tool.Approved})
	if err != nil {
		return nil, err
	}
	return output.Result, nil
}

func (c inProcess) Call(name string, arguments args) (called testbed.ToolResult) {
	block := args{"type": "text"}
	result, err := c.run(name, arguments)
	if called.IsError = err != nil; err != nil {
		block["text"] = string(fault.From(err).Code) + ": " + err.Error() + "\n" + fault.From(err).Hint
	} else {
		block["text"] = result.Text()
	}
	recode(c.t, []args{block}, &called.Content)
	return called
}

func (c inProcess) OK(name string, arguments args) string {
	c.t.Helper()
	result, err := c.run(name, arguments)
	testbed.Must(c.t, err)
	return result.Text()
}

func (c inProcess) Fails(name string, arguments args, code string) string {
	c.t.Helper()
	result := c.Call(name, arguments)
	if !result.IsError || !strings.HasPrefix(result.Text(), code) {
		c.t.Fatalf("%s gave no %s, but: %s", name, code, result.Text())
	}
	return result.Text()
}

func recode(t testing.TB, from, to any) {
	encoded, err := json.Marshal(from)
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(encoded, to))
}

type memoryUser struct{ *memorybed.Window }

func (u memoryUser) selects(t *testing.T, path, word string) { testbed.Must(t, u.Select(path, word)) }
func (u memoryUser) types(_ *testing.T, text string)         { u.Type(text) }
func (u memoryUser) undoes(*testing.T)                       { u.Undo() }
func (u memoryUser) sees(*testing.T) string                  { return u.Text() }
func (u memoryUser) discards(*testing.T)                     { u.Discard() }
