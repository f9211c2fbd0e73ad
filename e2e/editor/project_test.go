package editor

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/testbed"
	"session-bridge/internal/tool"
)

type args = testbed.Args

const secret = "hunter2-not-for-models"

// project is a copy of a sample project, with a session in it.
type project struct {
	language
	bed  *testbed.Bed
	root string
	mcp  *testbed.MCP
	// runner stands in for mcp where the tools run in this process.
	runner *tool.Runner
	// wait, if set, is how long those wait for a server.
	wait time.Duration
}

func newBed(t *testing.T) *testbed.Bed {
	bed := testbed.New(t)
	bed.UseGo()
	// A busy machine must not run into the limit for an edit's dependents.
	bed.Write(filepath.Join(bed.State, "config.toml"), "[editor]\nwaitSeconds = 180\n")
	return bed
}

func newProject(bed *testbed.Bed, l language, name string) *project {
	testbed.Program(bed.T, l.server)
	p := &project{language: l, bed: bed, root: bed.Dir(name)}
	testbed.Must(bed.T, os.CopyFS(p.root, os.DirFS(filepath.Join("testdata", l.extension))))
	p.write(".env", "TOKEN="+secret+"\n")
	p.write(".gitignore", "/out/\n")
	p.git("init", "--quiet", "--initial-branch=trunk")
	p.mcp = bed.MCP(p.root, "--approvals", "client")
	return p
}

// in returns the project for a subtest, which its failures then end.
func (p *project) in(t *testing.T) *project {
	inner, bed := *p, *p.bed
	bed.T = t
	if inner.bed = &bed; p.mcp != nil {
		inner.mcp = p.mcp.In(t)
	}
	return &inner
}

// source names a source file, relative to the project.
func (p *project) source(name string) string { return "src/" + name + "." + p.extension }

func (p *project) path(file string) string { return filepath.Join(p.root, file) }

func (p *project) write(file, content string) string {
	p.bed.Write(p.path(file), content)
	p.declareModules()
	return file
}

func (p *project) read(file string) string {
	data, err := os.ReadFile(p.path(file))
	testbed.Must(p.bed.T, err)
	return string(data)
}

func (p *project) holds(file, want string) {
	p.bed.T.Helper()
	if got := p.read(file); got != want {
		p.bed.T.Fatalf("%s holds\n%q, want\n%q", file, got, want)
	}
}

// snapshot has the text of every source file.
func (p *project) snapshot() string {
	var all strings.Builder
	testbed.Must(p.bed.T, fs.WalkDir(os.DirFS(p.root), "src", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			fmt.Fprintf(&all, "== %s\n%s", file, p.read(file))
		}
		return err
	}))
	return all.String()
}

func (p *project) unchanged(snapshot string) {
	p.bed.T.Helper()
	if now := p.snapshot(); now != snapshot {
		p.bed.T.Fatalf("the files are\n%s\nwant\n%s", now, snapshot)
	}
}

func (p *project) git(words ...string) string {
	p.bed.T.Helper()
	identity := []string{"-c", "user.name=Test", "-c", "user.email=test@example.test"}
	return p.bed.Run(p.bed.Command(p.root, "git", append(identity, words...)...)).Exits(0).Stdout
}

type location struct {
	File, Text, Severity, Message string
	Line, Column                  int
	External, Unsaved             bool
}

// result has the contract's keys of every tool.
type result struct {
	Editor, Workspace, ActiveFile, Text, Diff          string
	Cursor                                             location
	Selection                                          struct{ Text string }
	Unsaved                                            any
	Version                                            int
	Complete                                           bool
	Locations, Diagnostics, ErrorsAfterEdit, Unchecked []location
	Files                                              []string
}

// call runs a tool in a process of its own, if it can, and decodes its JSON.
func (p *project) call(tool string, arguments args) (found result) {
	p.bed.T.Helper()
	if p.runner != nil {
		answer, err := inProcess{t: p.bed.T, runner: p.runner}.run(tool, arguments)
		testbed.Must(p.bed.T, err)
		recode(p.bed.T, answer, &found)
		return found
	}
	encoded, err := json.Marshal(arguments)
	testbed.Must(p.bed.T, err)
	if arguments == nil {
		encoded = []byte("{}")
	}
	p.bed.Bridge(p.root, "call", tool, string(encoded), "--json").Exits(0).JSON(&found)
	return found
}

type hookOutput struct {
	Specific struct {
		Context  string `json:"additionalContext"`
		Decision string `json:"permissionDecision"`
		Reason   string `json:"permissionDecisionReason"`
	} `json:"hookSpecificOutput"`
	SystemMessage string
}

// hook sends an event as Claude Code does, about a tool and a file if they are given.
func (p *project) hook(event, tool, file string) (output hookOutput) {
	p.bed.T.Helper()
	key := map[bool]string{false: "file_path", true: "notebook_path"}[tool == "NotebookEdit"]
	encoded, err := json.Marshal(args{"hook_event_name": event, "session_id": "c1", "cwd": p.root, "tool_name": tool, "tool_input": args{key: p.path(file)}, "prompt": "refactor this"})
	testbed.Must(p.bed.T, err)
	cmd := p.bed.Command(p.root, testbed.Binary(p.bed.T), "hook")
	cmd.Stdin = strings.NewReader(string(encoded))
	if ended := p.bed.Run(cmd).Exits(0); ended.Stdout != "" {
		ended.JSON(&output)
	}
	return output
}

// verdict is the hook's decision on a call of one of bridge's own tools.
func (p *project) verdict(tool string, arguments args) string {
	var output hookOutput
	encoded, err := json.Marshal(args{"hook_event_name": "PreToolUse", "session_id": "c1", "cwd": p.root, "tool_name": pluginTool + tool, "tool_input": arguments})
	testbed.Must(p.bed.T, err)
	cmd := p.bed.Command(p.root, testbed.Binary(p.bed.T), "hook")
	cmd.Stdin = strings.NewReader(string(encoded))
	if ended := p.bed.Run(cmd).Exits(0); ended.Stdout != "" {
		ended.JSON(&output)
	}
	return output.Specific.Decision
}

// guard is the hook before a write, once every editor has answered within its bounded wait.
func (p *project) guard(tool, file string) (output hookOutput) {
	p.bed.T.Helper()
	testbed.Eventually(p.bed.T, "the guard's verdict", func() bool {
		output = p.hook("PreToolUse", tool, file)
		return !strings.Contains(output.SystemMessage, "could not check")
	})
	return output
}

// told is what a hook tells the model, which is nothing while a busy machine makes the editor miss the bounded wait.
func (p *project) told(event, tool, file string) (said string) {
	p.bed.T.Helper()
	testbed.Eventually(p.bed.T, "word from the hook "+event, func() bool {
		said = p.hook(event, tool, file).Specific.Context
		return said != ""
	})
	return said
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}
