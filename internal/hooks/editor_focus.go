package hooks

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/editor"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	editortools "session-bridge/internal/tools/editor"
	"session-bridge/internal/workspace"
)

const (
	// focusTimeout bounds how long an editor may hold up a prompt.
	focusTimeout = time.Second
	maxUnsaved   = 20
)

// tellFocus introduces the editor at the start of a session, and with each
// prompt says where the user is, if that has changed.
func tellFocus(ctx context.Context, a *app.App, event *agent.Event, reply *agent.Reply) {
	ctx, cancel := context.WithTimeout(ctx, focusTimeout)
	defer cancel()
	e := liveEditor(ctx, a, event)
	if e == nil {
		return
	}
	defer e.Close()
	found, err := e.Context(ctx)
	if err != nil {
		return
	}
	focus, starting := describeFocus(e.Workspace, found), event.Opens()
	// Only a digest is kept, so that no selected text lies in the state folder.
	mark := a.Dir.Editors("told", statedir.Digest(event.Conversation))
	current := []byte(statedir.Digest(focus))
	told, _ := statedir.ReadFile(mark, 64)
	switch {
	case starting:
		statedir.RemoveOlder(filepath.Dir(mark), time.Now().AddDate(0, 0, -7))
		reply.Context = append(reply.Context, introduce(e.Workspace, found, focus))
	case string(told) == string(current), told == nil && found.ActiveFile == nil:
		return
	default:
		reply.Context = append(reply.Context, escaped("In %s: %s", found.EditorName, focus))
	}
	reply.OnSent(func() { _ = a.Dir.Write(mark, current) })
}

func describeFocus(space workspace.Workspace, found editor.Context) string {
	if found.ActiveFile == nil {
		return "no file is active."
	}
	file := space.Rel(*found.ActiveFile)
	if selected := strings.Join(strings.Fields(found.Selection.Text), " "); selected != "" {
		return fmt.Sprintf("the active file is %s, with %s selected: %q", file, editortools.Span(found.Selection.Lines()), text.Excerpt(selected, 120))
	}
	return fmt.Sprintf("the active file is %s, with the cursor on line %d.", file, found.Cursor.Line)
}

func introduce(space workspace.Workspace, found editor.Context, focus string) string {
	r := editortools.NewReport(editor.Origin{Workspace: space.Root})
	r.Line("The user has %s open in %s, where %s", space.Root, found.EditorName, focus)
	r.Files("Unsaved there, so the disk is stale (use bridge's editor_read and edit_apply)", found.Unsaved[:min(len(found.Unsaved), maxUnsaved)])
	if len(found.Unsaved) > maxUnsaved {
		r.Line("editor_context lists more.")
	}
	return r.Body()
}
