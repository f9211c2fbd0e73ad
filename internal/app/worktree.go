package app

import (
	"cmp"
	"context"
)

type callFolderKey struct{}

// situate notes in a call's context the git worktree that its maker has entered, if a hook has seen one.
func (a *App) situate(ctx context.Context, toolUseID string) context.Context {
	return context.WithValue(ctx, callFolderKey{}, a.Editors().FolderOfCall(toolUseID))
}

// folderOf is where a call works.
func (a *App) folderOf(ctx context.Context) string {
	entered, _ := ctx.Value(callFolderKey{}).(string)
	return cmp.Or(entered, a.Folder)
}
