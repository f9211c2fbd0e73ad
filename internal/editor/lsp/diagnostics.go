package lsp

import (
	"context"
	"errors"
	"strings"
	"time"

	"session-bridge/internal/editor/document"
)

const (
	tsserverCommand = "typescript.tsserverRequest"
	diagnoseCommand = "gopls.diagnose_files"
)

// CanPull reports whether the server can be asked for a file's diagnostics.
// That is exact, whereas nothing says when a server has finished pushing them.
func CanPull(info Info, path string) bool {
	if info.Name == "gopls" {
		// It answers for Go files even where it was not told to advertise that.
		return strings.HasSuffix(path, ".go")
	}
	return info.Offers("diagnosticProvider") || info.runs(tsserverCommand)
}

// Pull asks for the diagnostics of a file's current text. It returns false if the server won't say.
func Pull(ctx context.Context, server Server, path string) (found []Kept[Diagnostic], ok bool, err error) {
	switch info := server.Info(); {
	case !CanPull(info, path):
		return nil, false, nil
	case info.runs(tsserverCommand):
		found, err = pullTypeScript(ctx, server, path)
	default:
		var report struct{ Items []Kept[Diagnostic] }
		err = Ask(ctx, server, "textDocument/diagnostic", About(path), &report)
		found = report.Items
	}
	if _, refused := errors.AsType[*Error](err); refused {
		return nil, false, nil
	}
	return found, err == nil, err
}

// CanPushAll reports whether the server has a command for PushAll.
func CanPushAll(info Info) bool { return info.runs(diagnoseCommand) }

// PushAll has the server push the diagnostics of the whole module of an open file, and returns once it has.
func PushAll(ctx context.Context, server Server, path string) error {
	params := Object{"command": diagnoseCommand, "arguments": []Object{{"Files": []URI{FileURI(path)}}}}
	return Ask(ctx, server, "workspace/executeCommand", params, new(any))
}

// tsserverPlace counts from 1.
type tsserverPlace struct{ Line, Offset int }

func (p tsserverPlace) position() document.Position {
	return document.Position{Line: p.Line - 1, Character: p.Offset - 1}
}

func pullTypeScript(ctx context.Context, server Server, path string) (found []Kept[Diagnostic], err error) {
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var response struct {
			Success bool
			Body    []struct {
				Start, End     tsserverPlace
				Text, Category string
				Code           int
			}
		}
		params := Object{"command": tsserverCommand, "arguments": []any{request, Object{"file": path}}}
		if err := Ask(ctx, server, "workspace/executeCommand", params, &response); err != nil {
			return nil, err
		} else if !response.Success {
			return nil, &Error{Message: "tsserver did not check the file"}
		}
		for _, d := range response.Body {
			severity := map[string]int{"warning": SeverityWarning, "message": SeverityInformation, "suggestion": SeverityHint}[d.Category]
			found = append(found, Kept[Diagnostic]{Value: Diagnostic{
				Range:    document.Range{Start: d.Start.position(), End: d.End.position()},
				Severity: max(severity, SeverityError), Message: Markup(d.Text), Source: "typescript", Code: d.Code,
			}})
		}
	}
	return found, nil
}

// AwaitNewScript gives tsserver time to see a file appear that is about to be
// opened. It ignores the event for an open file, and imports of that would stay unresolved.
func AwaitNewScript(ctx context.Context, server Server, path string, created time.Time) {
	const watcherPatience = 2 * time.Second
	params := Object{"command": tsserverCommand, "arguments": []any{"syntacticDiagnosticsSync", Object{"file": path}}}
	for server.Info().runs(tsserverCommand) && time.Since(created) < watcherPatience {
		var response struct{ Success bool }
		if err := server.Request(ctx, "workspace/executeCommand", params, &response); (err == nil && response.Success) || Pause(ctx) != nil {
			return
		}
	}
}

// Pushes is the state of the diagnostics that a server sends unasked. Times are in milliseconds.
type Pushes struct {
	// SinceChange is how long the server has had the file's current text.
	SinceChange float64 `json:"sinceChange"`
	// Current says that diagnostics came for that text, SincePush ago.
	Current   bool    `json:"current"`
	SincePush float64 `json:"sincePush"`
	// Certain says that they will come. Otherwise a file that stays clean may get none.
	Certain bool `json:"certain"`
	// Hidden says that the file is off screen in an editor that may therefore not check it at all.
	Hidden bool `json:"hidden"`
}

const (
	// quietMS lets a second round, such as types after syntax, follow the first.
	quietMS = 250
	// silentMS is how long a server may take to object to a text.
	silentMS = 2000
)

// Settle waits until the pushed diagnostics can be taken for those of the file's current text.
func Settle(ctx context.Context, server Server, path string) error {
	for {
		p, err := server.Pushes(ctx, path)
		if err != nil || (p.Current && p.SincePush >= quietMS) {
			return err
		}
		if !p.Current && !p.Certain && p.SinceChange >= silentMS {
			return CaughtUp(ctx, server, path)
		}
		if err := Pause(ctx); err != nil {
			return err
		}
	}
}

// CaughtUp returns once the server has read an open file. That tells a server
// with nothing to say from one that has stalled.
func CaughtUp(ctx context.Context, server Server, path string) error {
	var ignored any
	err := server.Request(ctx, "textDocument/documentSymbol", About(path), &ignored)
	if _, refused := errors.AsType[*Error](err); refused {
		return nil
	}
	return err
}
