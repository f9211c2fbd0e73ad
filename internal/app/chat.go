package app

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"session-bridge/internal/approval"
	"session-bridge/internal/browser/chrome"
	"session-bridge/internal/chat"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/tool"
)

// Chat serves one conversation of the editor's chat panel. choice holds what the user has picked.
func (a *App) Chat(ctx context.Context, choice chat.Options, fromPanel io.Reader, toPanel io.Writer) (err error) {
	o := choice
	if o.Claude, err = claudecode.Find(os.Environ()); err != nil {
		return err
	}
	if o.Self, err = os.Executable(); err != nil {
		return err
	}
	o.Folder, o.Read = a.Folder, a.readForChat
	o.Approve = func(ctx context.Context, q approval.Question) error { return a.Approvals().Pass(ctx, q, a.AskInEditor) }
	return chat.Run(ctx, o, fromPanel, toPanel)
}

// readForChat takes sending a message as approval of what it attaches.
func (a *App) readForChat(ctx context.Context, name string, arguments any) (string, error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return "", err
	}
	output, err := a.Runner().Run(ctx, tool.Request{Tool: name, Arguments: encoded, Via: "chat", Approve: tool.Approved})
	if err != nil {
		return "", err
	}
	return output.Text(), nil
}

// Conversations lists those that Claude Code has had in the folder.
func (a *App) Conversations() []claudecode.SavedConversation {
	return claudecode.Conversations(claudecode.ConfigDir(a.Getenv), a.Folder)
}

// ChatHistory gives the latest exchanges of one of those conversations.
func (a *App) ChatHistory(id string) []claudecode.Exchange {
	return claudecode.History(claudecode.ConfigDir(a.Getenv), a.Folder, id)
}

// DebugBrowser returns the program that browser_launch would run, and the flags that it needs on this machine.
func (a *App) DebugBrowser() (program string, flags []string, err error) {
	settings := a.Settings().Browser
	program, err = chrome.Find(settings.Program, a.Getenv)
	return program, append(chrome.BaseFlags(!chrome.HasDisplay(a.Getenv)), settings.Flags...), err
}
