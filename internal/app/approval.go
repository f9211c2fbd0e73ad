package app

import (
	"context"
	"time"

	"session-bridge/internal/approval"
	"session-bridge/internal/editor"
	"session-bridge/internal/editor/backend"
	"session-bridge/internal/tool"
)

// Approvals holds what the user has allowed this process's clients.
func (a *App) Approvals() *approval.Gate { return a.approvals }

func (a *App) approvalTimeout() time.Duration {
	return time.Duration(a.Settings().ApprovalSeconds) * time.Second
}

// AskInEditor puts a question to the user in the editor that has the session's folder open.
func (a *App) AskInEditor(ctx context.Context, q approval.Question) (approval.Answer, error) {
	e, err := a.OpenEditor(ctx)
	if err != nil {
		return approval.Refused, err
	}
	defer e.Close()
	window, ok := editor.As[backend.Approver](e)
	if !ok {
		return approval.Refused, tool.ErrNobodyToAsk
	}
	answer, err := window.Approve(ctx, q.Title(), q.Detail())
	if err == nil && answer == "" {
		err = tool.ErrNobodyToAsk
	}
	return approval.Answer(answer), err
}
