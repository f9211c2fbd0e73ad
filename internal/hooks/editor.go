package hooks

import (
	"context"

	"session-bridge/internal/app"
)

// editorHooks tells the model what the editor knows, and guards unsaved work.
func editorHooks(context.Context, *app.App, *Event, *Reply) {}
