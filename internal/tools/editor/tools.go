// Package editor declares the tools that read the editor and ask about code.
package editor

import (
	"context"
	"time"

	"session-bridge/internal/editor"
	"session-bridge/internal/tool"
)

// Timeout is for tools that wait for language servers. It leaves room for the longest wait that can be set.
const Timeout = 10 * time.Minute

// Opener gives the View for one call.
type Opener func(context.Context) (*editor.View, error)

// With makes a tool's handler of one that is given a View.
func With[In, Out any](open Opener, handle func(context.Context, *editor.View, In) (Out, error)) func(context.Context, *tool.Call, In) (Out, error) {
	return func(ctx context.Context, call *tool.Call, in In) (out Out, err error) {
		v, err := open(ctx)
		if err != nil {
			return out, err
		}
		defer v.Close()
		v.ForPeer = call.FromPeer()
		return handle(ctx, v, in)
	}
}

// Place is the arguments that name a position.
type Place struct {
	File   string `json:"file" jsonschema:"Absolute, or relative to the workspace"`
	Symbol string `json:"symbol,omitempty" jsonschema:"A name as written in the file. Give symbol, line or both"`
	Line   int    `json:"line,omitempty" jsonschema:"From 1"`
	Column int    `json:"column,omitempty" jsonschema:"From 1, in code points. Not needed with symbol"`
}

// Paging is the argument for the rest of a list that was cut.
type Paging struct {
	Offset int `json:"offset,omitempty" min:"0" jsonschema:"Where to go on in a result that was cut"`
}

func declare[In any, Out tool.Result](open Opener, name, summary string, handle func(context.Context, *editor.View, In) (Out, error)) *tool.Tool {
	spec := tool.Spec{Name: name, Family: "editor", Summary: summary, Tier: tool.Read, Group: tool.GroupEditor, Timeout: Timeout}
	return tool.New(spec, With(open, handle))
}

// prompt marks a tool that waits for no language server, so that a peer that hangs is given up sooner.
func prompt(t *tool.Tool) *tool.Tool {
	t.Timeout = tool.DefaultTimeout
	return t
}

// Tools declares the editor family.
func Tools(open Opener) []*tool.Tool {
	return []*tool.Tool{
		prompt(declare(open, "editor_context", "What the user is looking at: active file, cursor, selection, problems, unsaved files, tabs, branch, terminals and debug sessions.", getContext)),
		prompt(declare(open, "editor_read", "Read a file as the editor holds it, unsaved changes included, with the version that edit_apply can check.", read)),
		prompt(declare(open, "editor_search", "Search the workspace's text, unsaved changes included. Leaves out ignored, excluded and secret files.", search)),
		declare(open, "editor_languages", "Which of the workspace's languages have a language server that answers, what each can do, and which formatter runs.", languages),
		declare(open, "code_definition", "Where a symbol is defined, also in dependencies.", related(editor.Definition)),
		declare(open, "code_references", "Every use of one symbol, as its language server resolves it: no namesakes, comments or strings.", related(editor.References)),
		declare(open, "code_implementations", "What implements an interface or an abstract method.", related(editor.Implementations)),
		declare(open, "code_hover", "A symbol's type, signature and documentation, without reading its file.", hover),
		declare(open, "code_symbols", "A file's outline, or the workspace's symbols that match a name.", symbols),
		declare(open, "code_call_hierarchy", "Who calls a function, or what it calls. One level a call.", calls),
		declare(open, "code_actions", "The quick fixes and refactorings on offer at a position, for code_action_apply.", actions),
		declare(open, "diagnostics_get", "Errors and warnings in the current text of a file, opened or not, or of the whole workspace. Runs no build.", diagnostics),
		prompt(declare(open, "git_status", "The branch, how far it is ahead and behind, and staged, unstaged, untracked and conflicted files.", gitStatus)),
		prompt(declare(open, "git_diff", "A diff of unstaged or staged changes, or of all changes since the branch left base. Leaves out secret files.", gitDiff)),
	}
}
