package app

import (
	"cmp"
	"context"
)

type callFolderKey struct{}

// attachWorktree notes in a call's context the git worktree that its maker has entered, if a hook has seen one.
func (a *App) attachWorktree(ctx context.Context, callID string) context.Context {
	return inFolder(ctx, a.Editors().FolderOfCall(callID))
}

// inFolder has a call work in that folder, or for "" in the process's own.
func inFolder(ctx context.Context, folder string) context.Context {
	return context.WithValue(ctx, callFolderKey{}, folder)
}

// folderOf is where a call works.
func (a *App) folderOf(ctx context.Context) string {
	entered, _ := ctx.Value(callFolderKey{}).(string)
	return cmp.Or(entered, a.Folder)
}
