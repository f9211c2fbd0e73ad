package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"session-bridge/internal/app"
	"session-bridge/internal/editor"
	"session-bridge/internal/text"
	editortools "session-bridge/internal/tools/editor"
)

const (
	// errorsPatience bounds the wait for a written file's errors.
	errorsPatience = 4 * time.Second
	maxErrors      = 15
)

// editorHooks tells the model what the editor knows, and guards unsaved work.
func editorHooks(ctx context.Context, a *app.App, event *Event, reply *Reply) {
	path, writes := event.file(a)
	switch {
	case event.Name == "PreToolUse" && writes:
		guardUnsaved(ctx, a, path, reply)
	case event.Name == "PreToolUse" && strings.HasPrefix(event.ToolName, toolPrefix):
		followIntoWorktree(a, event, reply)
	case a.Getenv("BRIDGE_NO_MESH") == "1":
		// A job works apart from the user, whose cursor is none of its business.
	case event.Name == "PostToolUse" && writes:
		reportErrors(ctx, a, event, path, reply)
	case event.Name == "PostToolUse" && path != "":
		warnOfUnsaved(ctx, a, path, reply)
	case event.Name == "SessionStart", event.Name == "UserPromptSubmit" && !event.Woken():
		tellFocus(ctx, a, event, reply)
	}
}

// file returns the absolute path that one of the client's file tools acts on, or "".
func (e *Event) file(a *app.App) (path string, writes bool) {
	switch e.ToolName {
	case "Read", "Edit", "MultiEdit", "Write", "NotebookEdit":
	default:
		return "", false
	}
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
	}
	_ = json.Unmarshal(e.ToolInput, &input)
	if path = cmp.Or(input.File, input.Notebook); path == "" {
		return "", false
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(cmp.Or(e.Folder, a.Folder), path)
	}
	return path, e.ToolName != "Read"
}

// liveEditor returns the running editor for the session, or nil. The caller closes it.
func liveEditor(ctx context.Context, a *app.App, event *Event) *editor.View {
	e, err := a.Editors().Open(ctx, editor.WorkingFolder(a.Folder, event.Folder))
	if err != nil {
		return nil
	} else if !e.Live() {
		e.Close()
		return nil
	}
	return e
}

// followIntoWorktree keeps one of our tools from working on the main checkout in place of the worktree that its caller has entered.
func followIntoWorktree(a *app.App, event *Event, reply *Reply) {
	folder := editor.WorkingFolder(a.Folder, event.Folder)
	if folder == a.Folder || strings.HasPrefix(event.ToolName, toolPrefix+"mesh_") {
		return
	}
	if err := a.Editors().MoveCall(event.ToolUseID, folder); err != nil {
		reply.Deny(harmless("bridge can't follow this call into the worktree %s: %v", folder, err))
	}
}

func harmless(format string, args ...any) string {
	return text.ForModel(text.Line(fmt.Sprintf(format, args...)))
}

func guardUnsaved(ctx context.Context, a *app.App, path string, reply *Reply) {
	switch holders := a.Editors().Holders(ctx, path); {
	case len(holders.Unsaved) > 0:
		reply.Deny(harmless("%s has unsaved changes in %s, which writing to the disk would conflict with. "+
			"Use bridge's editor_read and edit_apply, which work on the editor's text, or ask the user to save or discard the changes.", path, holders.Unsaved[0]))
	case len(holders.Unchecked) > 0:
		warning := harmless("bridge could not check %s for unsaved changes: %s.", path, strings.Join(holders.Unchecked, "; "))
		reply.Context, reply.Notices = append(reply.Context, warning), append(reply.Notices, warning)
	}
}

func warnOfUnsaved(ctx context.Context, a *app.App, path string, reply *Reply) {
	if holders := a.Editors().Holders(ctx, path); len(holders.Unsaved) > 0 {
		reply.Context = append(reply.Context, harmless(
			"What you read is stale: %s has newer, unsaved text in %s. bridge's editor_read gives that text.", path, holders.Unsaved[0]))
	}
}

func reportErrors(ctx context.Context, a *app.App, event *Event, path string, reply *Reply) {
	ctx, cancel := context.WithTimeout(ctx, errorsPatience)
	defer cancel()
	e := liveEditor(ctx, a, event)
	if e == nil {
		return
	}
	defer e.Close()
	found, err := e.ErrorsAfterWrite(ctx, path)
	r := editortools.NewReport(editor.Origin{Workspace: e.Workspace.Root})
	switch {
	case len(found) > 0:
		r.Line("%s now reports %s in %s:", e.Identity().Name, text.Count(len(found), "error"), r.Rel(path))
		for i := range found {
			found[i].Message = text.Excerpt(strings.Join(strings.Fields(found[i].Message), " "), 300)
		}
		if r.Diagnostics(found[:min(len(found), maxErrors)]); len(found) > maxErrors {
			r.Line("diagnostics_get gives the rest.")
		}
	case err != nil && ctx.Err() != nil:
		r.Line("%s has not finished checking %s. bridge's diagnostics_get waits longer.", e.Identity().Name, r.Rel(path))
	default:
		return
	}
	reply.Context = append(reply.Context, r.Body())
}
