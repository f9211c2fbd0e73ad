package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"session-bridge/internal/editor/document"
)

// Server answers for a language: a process of ours, one of Neovim's clients, or VS Code's providers.
type Server interface {
	Info() Info
	// Request sends one request. A refusal by the server is an *Error.
	Request(ctx context.Context, method string, params, result any) error
	// Run runs a command, and returns the edits that it asks for without making
	// them. Only VS Code's commands make their edits themselves.
	Run(ctx context.Context, command Command) ([]WorkspaceEdit, error)
	// Pushes says how far the diagnostics that the server sends unasked have come for a file.
	Pushes(ctx context.Context, path string) (Pushes, error)
}

// Info describes a Server at the moment that it was looked up.
type Info struct {
	Name         string                     `json:"name"`
	Unit         document.Unit              `json:"unit"`
	Capabilities map[string]json.RawMessage `json:"capabilities"`
	// Undeclared says that the capabilities are only worth a try.
	Undeclared bool `json:"undeclared"`
	// Merged says that it stands for several of the editor's providers.
	Merged bool `json:"-"`
	// Silent says that it has yet to answer anything, and may be just a debugger or a linter.
	Silent bool `json:"silent"`
	// Loading says that the server would answer from part of the project.
	Loading bool `json:"loading"`
	// Trouble is the server's own word on what it could not load.
	Trouble string `json:"-"`
	// Degraded says that it has loaded the project in spite of that, as without its dependencies.
	Degraded bool `json:"-"`
	// Formatter names what formats the file, where that is not the server itself.
	Formatter string `json:"formatter"`
	// FormatCommand, if set, is the only way to run that formatter.
	FormatCommand *Command `json:"formatCommand"`
}

// Offers reports whether the server has a capability, such as hoverProvider.
func (i Info) Offers(capability string) bool {
	value := string(i.Capabilities[capability])
	return value != "" && value != "false" && value != "null"
}

// Runs reports whether the server has a command.
func (i Info) Runs(command string) bool {
	var provider struct{ Commands []string }
	return json.Unmarshal(i.Capabilities["executeCommandProvider"], &provider) == nil && slices.Contains(provider.Commands, command)
}

// Error is a server's refusal.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// UnlessRefused returns nil for a server's refusal, and any other error as it is.
func UnlessRefused(err error) error {
	if _, refused := errors.AsType[*Error](err); refused {
		return nil
	}
	return err
}

// CodeMethodNotFound is the refusal of a request that a server does not know.
const CodeMethodNotFound = -32601

// The codes with which a server asks to be asked again.
const (
	CodeContentModified = -32801
	CodeServerCancelled = -32802
)

// Ask is Request, repeated while the server says that it was interrupted.
func Ask(ctx context.Context, server Server, method string, params, result any) error {
	for {
		err := server.Request(ctx, method, params, result)
		if refusal, ok := errors.AsType[*Error](err); !ok || (refusal.Code != CodeContentModified && refusal.Code != CodeServerCancelled) {
			return err
		}
		if err := Pause(ctx); err != nil {
			return err
		}
	}
}

// Pause waits between two looks at something that gives no signal.
func Pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(25 * time.Millisecond):
		return nil
	}
}
