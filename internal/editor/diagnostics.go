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

// Diagnose checks the current text of a file, or with "" of the workspace, down to the severity least.
func Diagnose(ctx context.Context, v *View, file, least string, offset int) (found Diagnostics, err error) {
	var problems []backend.Problem
	everything := true
	complete, err := withTimeout(ctx, v, func(ctx context.Context) (err error) {
		if file == "" {
			problems, everything, err = checkAll(ctx, v)
			return err
		}
		at, err := openPlace(ctx, v, Place{File: file, Line: 1})
		if err == nil {
			problems, err = revealAndCheck(ctx, v, at.path)
		}
		return err
	})
	all := toDiagnostics(ctx, v, problems, slices.Index(Severities(), least)+1)
	found.Diagnostics, found.Page = paginate(all, offset, complete && everything, func(d Diagnostic) int {
		return len(v.Workspace.Rel(d.File)) + len(d.Message) + len(d.Source) + len(d.Code)
	})
	return found, err
}

// ErrorsAfterWrite asks the live editor alone about a file that another program has just written.
func (v *View) ErrorsAfterWrite(ctx context.Context, file string) ([]Diagnostic, error) {
	path, err := v.editable(file)
	if err != nil || v.window == nil {
		return nil, err
	}
	if err := v.window.Sync(ctx, []tree.Change{{Path: path, At: time.Now()}}, false); err != nil {
		return nil, err
	}
	if v.languageOf(path) == "" {
		// Waiting to hear nothing would slow down every write of prose or data.
		if state, err := v.window.State(ctx); err != nil || !slices.Contains(state.Tabs, path) {
			return nil, err
		}
	}
	var servers []lsp.Server
	if err := whileLoading(ctx, path, func() (_ []lsp.Server, err error) {
		servers, err = v.window.Servers(ctx, path)
		return servers, err
	}); err != nil {
		return nil, err
	}
	problems, err := problemsFrom(ctx, v, servers, path)
	return toDiagnostics(ctx, v, problems, lsp.SeverityError), err
}

// offScreen reports whether the editor's server for a file may be ignoring it.
func offScreen(ctx context.Context, v *View, path string) bool {
	if _, ok := As[backend.Revealer](v); !ok {
		return false
	}
	servers, ours, err := v.servers(ctx, path)
	if err != nil || ours || len(servers) == 0 || strategyFor(path).puller(servers[0].Info()) != nil {
		return false
	}
	pushes, _ := servers[0].Pushes(ctx, path)
	return pushes.Hidden
}

// revealAndCheck is checkFile, even if the file has to flash on the user's screen for it.
func revealAndCheck(ctx context.Context, v *View, path string) ([]backend.Problem, error) {
	if window, ok := As[backend.Revealer](v); ok && offScreen(ctx, v, path) {
		return window.Reveal(ctx, path)
	}
	return checkFile(ctx, v, path)
}

// checkFile returns the problems of a file's current text, unless it is offScreen.
func checkFile(ctx context.Context, v *View, path string) ([]backend.Problem, error) {
	servers, ours, unanswered := v.servers(ctx, path)
	if unanswered != nil && (v.window == nil || !fault.Is(unanswered, fault.Unsupported)) {
		return nil, unanswered
	}
	// Without a server, the editor may still show a linter's problems.
	problems, err := problemsFrom(ctx, v, servers, path)
	if err == nil && len(problems) == 0 {
		err = unanswered
	}
	if err == nil {
		strategyFor(path).noteCaveats(ctx, v, path, ours, problems)
	}
	return problems, err
}

// problemsFrom asks each server about a file, or waits for its push, and adds what else the editor shows.
func problemsFrom(ctx context.Context, v *View, servers []lsp.Server, path string) (problems []backend.Problem, err error) {
	var pulled []string
	for _, server := range servers {
		found, ok, err := pull(ctx, server, path)
		if ok {
			problems, pulled = append(problems, found...), append(pulled, server.Info().Name)
		} else if err == nil {
			err = lsp.AwaitPush(ctx, server, path)
		}
		if err != nil {
			return problems, err
		}
	}
	others := func(problem backend.Problem) bool { return !slices.Contains(pulled, problem.Owner) }
	shown, err := shownProblems(ctx, v, path, others)
	if err == nil && len(pulled) > 0 && len(shown) > 0 && servers[0].Info().Merged {
		// A linter behind the same server pushes its own, at its own pace.
		if err = lsp.AwaitPush(ctx, servers[0], path); err == nil {
			shown, err = shownProblems(ctx, v, path, others)
		}
	}
	return append(problems, shown...), err
}

// pull asks for the problems of a file's current text. It returns false if the server won't say.
func pull(ctx context.Context, server lsp.Server, path string) (problems []backend.Problem, ok bool, err error) {
	info := server.Info()
	ask := strategyFor(path).puller(info)
	if ask == nil {
		return nil, false, nil
	}
	found, err := ask(ctx, server, path)
	for _, diagnostic := range found {
		problems = append(problems, backend.Problem{Path: path, Owner: info.Name, Unit: info.Unit, Diagnostic: diagnostic})
	}
	return problems, err == nil, lsp.UnlessRefused(err)
}

// shownProblems returns the wanted problems among those that the editor and our own servers hold for a file, or with "" for all.
func shownProblems(ctx context.Context, v *View, path string, wanted func(backend.Problem) bool) (problems []backend.Problem, err error) {
	if v.window != nil {
		if problems, err = v.window.Problems(ctx, path); err != nil {
			return nil, err
		}
		// These are about an older text.
		problems = slices.DeleteFunc(problems, func(p backend.Problem) bool { return v.unseenByWindow(p.Path) != "" && v.installed(p.Path) })
	}
	if v.fallback != nil {
		pushed, _ := v.fallback.Problems(ctx, path)
		problems = append(problems, pushed...)
	}
	return slices.DeleteFunc(problems, func(problem backend.Problem) bool { return !wanted(problem) }), nil
}

// toDiagnostics converts problems down to the severity least, without those of files that can't be read.
func toDiagnostics(ctx context.Context, v *View, problems []backend.Problem, least int) []Diagnostic {
	found := []Diagnostic{}
	for _, problem := range problems {
		d := problem.Diagnostic.Value
		severity := min(max(d.Severity, lsp.SeverityError), lsp.SeverityHint)
		if slices.Contains(strategyFor(problem.Path).traits().errorCodes, fmt.Sprint(d.Code)) {
			severity = lsp.SeverityError
		}
		if severity > least {
			continue
		}
		path, err := v.readable(problem.Path)
		if err != nil {
			continue
		}
		mapper, err := v.text(ctx, path)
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
