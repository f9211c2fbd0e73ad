package app

import (
	"context"
	"time"

	"session-bridge/internal/approval"
	"session-bridge/internal/tool"
)

// Approvals holds what the user has allowed this process's clients.
func (a *App) Approvals() *approval.Gate { return a.approvals }

func (a *App) approvalPatience() time.Duration {
	return time.Duration(a.Settings().ApprovalSeconds) * time.Second
}

// AskInEditor puts a question to the user in the editor that has the session's folder open.
func (a *App) AskInEditor(ctx context.Context, q approval.Question) (answer approval.Answer, err error) {
	e, err := a.OpenEditor(ctx)
	if err != nil {
		return approval.Refused, err
	}
	defer e.Close()
	window, err := e.VSCode("a dialog")
	if err != nil {
		return approval.Refused, tool.ErrNobodyToAsk
	}
	err = window.Call(ctx, "approval/ask", map[string]string{"title": q.Title(), "detail": q.Detail()}, &answer)
	return answer, err
}
