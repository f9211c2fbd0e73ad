package app

import (
	"context"

	"session-bridge/internal/config"
	"session-bridge/internal/relay"
)

// RunRelay is `bridge relay`.
func (a *App) RunRelay(ctx context.Context, flags config.Relay, report func(relay.Event)) error {
	access, host := relay.Configure(flags, a.Getenv, a.Settings().Relay)
	return relay.Run(ctx, relay.Options{
		Access: access, Host: host, Dir: a.Dir, Watcher: a.Watcher, Report: report,
		Mesh: a.Mesh(), Tools: a.Runner(), EditorNames: a.editorNames,
		Shared: func() []string { return a.Settings().Relay.Share },
	})
}
