package editor

import (
	"context"

	"session-bridge/internal/editor/nvim"
	"session-bridge/internal/editor/vscode"
)

// Approve asks the user in their editor, and waits. The answer is once, session
// or refused, and "" if there is no editor that could show the question.
func (e *Editor) Approve(ctx context.Context, title, detail string) (answer string, err error) {
	switch window := e.window.(type) {
	case *vscode.Window:
		err = window.Call(ctx, "approval/ask", map[string]string{"title": title, "detail": detail}, &answer)
	case *nvim.Window:
		answer, err = window.Approve(ctx, title, detail)
	}
	return answer, err
}
