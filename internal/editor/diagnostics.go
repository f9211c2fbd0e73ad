package editor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const maxMessage = 2000

// Severities are the names of LSP's severities, gravest first.
func Severities() []string { return []string{"error", "warning", "info", "hint"} }

// Diagnostic is a problem in a file.
type Diagnostic struct {
	File string `json:"file"`
	Point
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Source   string `json:"source,omitempty"`
	Code     string `json:"code,omitempty"`
}

// Diagnostics is a list of problems, gravest first.
type Diagnostics struct {
	Diagnostics []Diagnostic `json:"diagnostics"`
	Page
}

// Diagnostics checks the current text of a file, or with "" of the workspace, down to the severity least.
func (e *Editor) Diagnostics(ctx context.Context, file, least string, offset int) (found Diagnostics, err error) {
	var problems []backend.Problem
	everything := true
	complete, err := e.patiently(ctx, func(ctx context.Context) (err error) {
		if file == "" {
			problems, everything, err = e.checkAll(ctx)
			return err
		}
		at, err := e.open(ctx, Place{File: file, Line: 1})
		if err == nil {
			problems, err = e.checkSurely(ctx, at.path)
		}
		return err
	})
	all := e.diagnostics(ctx, problems, slices.Index(Severities(), least)+1)
	found.Diagnostics, found.Page = paginate(all, offset, complete && everything, func(d Diagnostic) int {
		return len(e.Workspace.Rel(d.File)) + len(d.Message) + len(d.Source) + len(d.Code)
	})
	return found, err
}

// ErrorsAfterWrite asks the live editor alone about a file that another program has just written.
func (e *Editor) ErrorsAfterWrite(ctx context.Context, file string) ([]Diagnostic, error) {
	path, err := e.editable(file)
	if err != nil || e.window == nil {
		return nil, err
	}
	e.editorOnly = true
	if err := e.window.Sync(ctx, []tree.Change{{Path: path, At: time.Now()}}, false); err != nil {
		return nil, err
	}
	if e.languageOf(path) == "" {
		// Waiting to hear nothing would slow down every write of prose or data.
		if state, err := e.window.State(ctx); err != nil || !slices.Contains(state.Tabs, path) {
			return nil, err
		}
	}
	problems, err := e.check(ctx, path)
	return e.diagnostics(ctx, problems, lsp.SeverityError), err
}

// offScreen reports whether VS Code's extension for a file may be ignoring it.
func (e *Editor) offScreen(ctx context.Context, path string) bool {
	if e.Identity().Kind != backend.VSCode {
		return false
	}
	servers, ours, err := e.servers(ctx, path)
	if err != nil || ours || len(servers) == 0 || lsp.CanPull(servers[0].Info(), path) {
		return false
	}
	pushes, _ := servers[0].Pushes(ctx, path)
	return pushes.Hidden
}

// checkSurely is check, even if the file has to flash on the user's screen for it.
func (e *Editor) checkSurely(ctx context.Context, path string) ([]backend.Problem, error) {
	if window, err := e.VSCode(""); err == nil && e.offScreen(ctx, path) {
		return window.Reveal(ctx, path)
	}
	return e.check(ctx, path)
}

// check returns the problems of a file's current text, unless it is offScreen.
func (e *Editor) check(ctx context.Context, path string) (problems []backend.Problem, err error) {
	servers, ours, unanswered := e.servers(ctx, path)
	if unanswered != nil && (e.window == nil || !fault.Is(unanswered, fault.Unsupported)) {
		return nil, unanswered
	}
	var pulled []string
	for _, server := range servers {
		found, ok, err := pull(ctx, server, path)
		if ok {
			problems, pulled = append(problems, found...), append(pulled, server.Info().Name)
		} else if err == nil {
			err = lsp.Settle(ctx, server, path)
		}
		if err != nil {
			return problems, err
		}
	}
	others := func(problem backend.Problem) bool { return !slices.Contains(pulled, problem.Owner) }
	shown, err := e.shown(ctx, path, others)
	if err == nil && !ours && len(pulled) > 0 && len(shown) > 0 && e.Identity().Kind == backend.VSCode {
		// A linter beside TypeScript pushes its own, at its own pace.
		if err = lsp.Settle(ctx, servers[0], path); err == nil {
			shown, err = e.shown(ctx, path, others)
		}
	}
	if err == nil && len(shown) == 0 {
		err = unanswered
	}
	return append(problems, shown...), err
}

func pull(ctx context.Context, server lsp.Server, path string) (problems []backend.Problem, ok bool, err error) {
	found, ok, err := lsp.Pull(ctx, server, path)
	info := server.Info()
	for _, diagnostic := range found {
		problems = append(problems, backend.Problem{Path: path, Owner: info.Name, Unit: info.Unit, Diagnostic: diagnostic})
	}
	return problems, ok, err
}

// shown returns the wanted problems among those that the editor and our own servers hold for a file, or with "" for all.
func (e *Editor) shown(ctx context.Context, path string, wanted func(backend.Problem) bool) (problems []backend.Problem, err error) {
	if e.window != nil {
		if problems, err = e.window.Problems(ctx, path); err != nil {
			return nil, err
		}
	}
	if e.fallback != nil {
		pushed, _ := e.fallback.Problems(ctx, path)
		problems = append(problems, pushed...)
	}
	return slices.DeleteFunc(problems, func(problem backend.Problem) bool { return !wanted(problem) }), nil
}

// diagnostics converts problems down to the severity least, without those of files that can't be read.
func (e *Editor) diagnostics(ctx context.Context, problems []backend.Problem, least int) []Diagnostic {
	found := []Diagnostic{}
	for _, problem := range problems {
		d := problem.Diagnostic.Value
		severity := min(max(d.Severity, lsp.SeverityError), lsp.SeverityHint)
		if severity > least {
			continue
		}
		path, err := e.readable(problem.Path)
		if err != nil {
			continue
		}
		mapper, err := e.text(ctx, path)
		if err != nil {
			continue
		}
		next := Diagnostic{
			File: path, Point: pointOf(mapper.Convert(d.Range.Start, problem.Unit, document.CodePoints)),
			Severity: Severities()[severity-1], Message: text.Head(string(d.Message), maxMessage), Source: d.Source,
		}
		if d.Code != nil {
			next.Code = fmt.Sprint(d.Code)
		}
		found = append(found, next)
	}
	order := Severities()
	slices.SortFunc(found, func(a, b Diagnostic) int {
		return cmp.Or(slices.Index(order, a.Severity)-slices.Index(order, b.Severity), strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(found)
}
