package hooks

import (
	"context"
	"fmt"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/editor"
	"session-bridge/internal/text"
	editortools "session-bridge/internal/tools/editor"
)

const (
	// errorsTimeout bounds the wait for the errors of a call's written files.
	errorsTimeout = 4 * time.Second
	maxErrors     = 15
)

// editorHooks tells the model what the editor knows, and guards unsaved work.
func editorHooks(ctx context.Context, a *app.App, event *agent.Event, reply *agent.Reply) {
	writes := len(event.Tool.Writes) > 0
	switch {
	case event.Kind == agent.ToolStarting && writes:
		for _, path := range event.Tool.Writes {
			guardUnsaved(ctx, a, path, reply)
		}
	case event.Kind == agent.ToolStarting && event.Tool.Own != "":
		followIntoWorktree(a, event, reply)
	case a.Getenv("BRIDGE_NO_MESH") == "1":
		// A job works apart from the user, whose cursor is none of its business.
	case event.Kind == agent.ToolFinished && writes:
		reportErrors(ctx, a, event, reply)
	case event.Kind == agent.ToolFinished && event.Tool.Reads != "":
		warnOfUnsaved(ctx, a, event.Tool.Reads, reply)
	case event.Opens(), event.Kind == agent.Prompt && !event.Woken:
		tellFocus(ctx, a, event, reply)
	}
}

// liveEditor returns the running editor for the session, or nil. The caller closes it.
func liveEditor(ctx context.Context, a *app.App, event *agent.Event) *editor.View {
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
func followIntoWorktree(a *app.App, event *agent.Event, reply *agent.Reply) {
	folder := editor.WorkingFolder(a.Folder, event.Folder)
	if folder == a.Folder || strings.HasPrefix(event.Tool.Own, "mesh_") {
		return
	}
	if err := a.Editors().MoveCall(event.Tool.ID, folder); err != nil {
		reply.Decide(agent.Deny, escaped("bridge can't follow this call into the worktree %s: %v", folder, err))
	}
}

func escaped(format string, args ...any) string {
	return text.ForModel(text.Line(fmt.Sprintf(format, args...)))
}

func guardUnsaved(ctx context.Context, a *app.App, path string, reply *agent.Reply) {
	switch holders := a.Editors().Holders(ctx, path); {
	case len(holders.Unsaved) > 0:
		reply.Decide(agent.Deny, escaped("%s has unsaved changes in %s, which writing to the disk would conflict with. "+
			"Use bridge's editor_read and edit_apply, which work on the editor's text, or ask the user to save or discard the changes.", path, holders.Unsaved[0]))
	case len(holders.Unchecked) > 0:
		warning := escaped("bridge could not check %s for unsaved changes: %s.", path, strings.Join(holders.Unchecked, "; "))
		reply.Context, reply.Notices = append(reply.Context, warning), append(reply.Notices, warning)
	}
}

func warnOfUnsaved(ctx context.Context, a *app.App, path string, reply *agent.Reply) {
	if holders := a.Editors().Holders(ctx, path); len(holders.Unsaved) > 0 {
		reply.Context = append(reply.Context, escaped(
			"What you read is stale: %s has newer, unsaved text in %s. bridge's editor_read gives that text.", path, holders.Unsaved[0]))
	}
}

func reportErrors(ctx context.Context, a *app.App, event *agent.Event, reply *agent.Reply) {
	ctx, cancel := context.WithTimeout(ctx, errorsTimeout)
	defer cancel()
	e := liveEditor(ctx, a, event)
	if e == nil {
		return
	}
	defer e.Close()
	for _, path := range event.Tool.Writes {
		reportErrorsOf(ctx, e, path, reply)
	}
}

func reportErrorsOf(ctx context.Context, e *editor.View, path string, reply *agent.Reply) {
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
