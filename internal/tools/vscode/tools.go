// Package vscode declares the tools that reach the whole of VS Code's API.
package vscode

import (
	"context"
	"encoding/json"
	"strings"

	"session-bridge/internal/tool"
	editortools "session-bridge/internal/tools/editor"
	"session-bridge/internal/tools/window"
	"session-bridge/internal/workbench"
)

const commandPage = 200

// Tools declares the vscode family.
func Tools(bench *workbench.Bench) []*tool.Tool {
	executing := spec("vscode_execute_command", tool.Raw, "Run any VS Code command, and get its result.")
	evaluating := spec("vscode_eval", tool.Raw, "Run JavaScript against VS Code's live API, with vscode, require and console in scope. Positions there count from 0.")
	subscribing := spec("vscode_subscribe", tool.Raw, "Send any event of VS Code's API to bridge_events (source vscode), until this session or the window ends.")
	executing.Timeout, evaluating.Timeout, subscribing.Resident = window.LongestCall, window.LongestCall, true
	return []*tool.Tool{
		window.Tool(bench, spec("vscode_commands", tool.Read, "The ids of the commands of VS Code and its extensions, for vscode_execute_command."), listCommands),
		window.Tool(bench, spec("vscode_api_docs", tool.Read, "Look up VS Code's extension API by name or by words: signatures, documentation and members."), lookUp),
		window.Tool(bench, executing, execute),
		window.Tool(bench, evaluating, eval),
		window.Tool(bench, subscribing, subscribe),
	}
}

func spec(name string, tier tool.Tier, summary string) tool.Spec {
	return tool.Spec{Name: name, Family: "vscode", Tier: tier, Summary: summary}
}

type commandsArguments struct {
	Query string `json:"query,omitempty" jsonschema:"Words that the id or title must hold"`
	editortools.Paging
}

func listCommands(ctx context.Context, w *workbench.Window, in commandsArguments) (commands, error) {
	all, err := w.Commands(ctx, in.Query)
	page := commands{Answer: window.From(w), Commands: all[min(in.Offset, len(all)):], Total: len(all)}
	if len(page.Commands) > commandPage {
		page.Commands, page.NextOffset = page.Commands[:commandPage], in.Offset+commandPage
	}
	return page, err
}

type docsArguments struct {
	Query string `json:"query" min:"1" jsonschema:"A name such as window.showTextDocument or TextEditor, or words"`
}

func lookUp(ctx context.Context, w *workbench.Window, in docsArguments) (docs, error) {
	found, err := w.APIDocs(ctx, in.Query)
	return docs{window.From(w), found}, err
}

// Patience is the argument for how long a result is waited for.
type Patience struct {
	Timeout window.Seconds `json:"timeoutSeconds,omitempty" min:"1" max:"3600" default:"30"`
}

type executeArguments struct {
	Command string            `json:"command" min:"1"`
	Args    []json.RawMessage `json:"args,omitempty" jsonschema:"JSON values. Write the API's objects as {\"$uri\":\"/path\"}, {\"$position\":[line,character]} or {\"$range\":[line,character,line,character]}, from 0"`
	Patience
}

func execute(ctx context.Context, w *workbench.Window, in executeArguments) (value, error) {
	return raw(ctx, w, func() (workbench.Value, error) { return w.Execute(ctx, in.Command, in.Args, in.Timeout.Duration()) })
}

type evalArguments struct {
	Code string `json:"code" min:"1" jsonschema:"An expression, or the body of an async function"`
	Patience
}

func eval(ctx context.Context, w *workbench.Window, in evalArguments) (value, error) {
	return raw(ctx, w, func() (workbench.Value, error) { return w.Eval(ctx, in.Code, in.Timeout.Duration()) })
}

func raw(ctx context.Context, w *workbench.Window, work func() (workbench.Value, error)) (value, error) {
	answer, result, err := window.Watching(ctx, w, work)
	answer.Unsaved = nil
	return value{answer, result}, err
}

type subscribeArguments struct {
	Event  string `json:"event" min:"1" jsonschema:"Such as workspace.onDidSaveTextDocument"`
	Remove bool   `json:"remove,omitempty" jsonschema:"End the subscription"`
}

func subscribe(ctx context.Context, w *workbench.Window, in subscribeArguments) (subscriptions, error) {
	active, err := w.Subscribe(ctx, strings.TrimSpace(in.Event), in.Remove)
	return subscriptions{window.From(w), active}, err
}
