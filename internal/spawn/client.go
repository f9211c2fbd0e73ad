package spawn

import (
	"cmp"
	"context"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/tmux"
)

// client is an agent's client that has been opened, and may not have a session yet.
type client struct {
	// pane is empty for one in the background.
	pane tmux.Pane
	stop func()
	// others are the keys of the clients that were in the folder before.
	others map[string]bool
}

// ownPane is where the spawner's user is, if that is in tmux.
func (p *plan) ownPane() tmux.Pane {
	terminal := agent.TmuxTerminal(agent.Program{Environ: p.Environ}.Getenv)
	// Some agents start their servers with almost no environment.
	if terminal.Socket == "" && p.spawner != nil {
		terminal = p.mesh.View(p.spawner).Terminal
	}
	return tmux.Pane{Socket: terminal.Socket, ID: terminal.Pane}
}

func (p *plan) checkTerminal() error {
	if _, inBackground := p.launcher.(agent.BackgroundLauncher); inBackground || tmux.Installed() {
		return nil
	}
	return fault.New(fault.Unsupported, "%s has no background sessions, and tmux is not installed", p.Agent).WithHint("Install tmux, or open the agent yourself and send it the task.")
}

// open starts the client: in the user's tmux, else in the background, else in a tmux session of its own.
func (p *plan) open(ctx context.Context) (c *client, err error) {
	c = &client{others: map[string]bool{}}
	for _, session := range p.mesh.Registry.InFolder(p.Folder) {
		c.others[peers.ClientKey(session.Client)] = true
	}
	// A start that is cut short would leave a client that nothing can close.
	ctx = context.WithoutCancel(ctx)
	beside := p.ownPane()
	if background, able := p.launcher.(agent.BackgroundLauncher); able && (beside.Socket == "" || !tmux.Installed()) {
		c.stop, err = background.LaunchInBackground(ctx, p.launch, p.Folder)
	} else {
		window := tmux.Window{Beside: beside, Name: p.Name, Folder: p.Folder, Argv: p.launch.Argv, Environ: p.launch.Environ}
		if c.pane, err = window.Open(ctx); err == nil {
			c.stop = func() { _ = c.pane.Kill(ctx) }
		}
	}
	if err != nil {
		if c.stop != nil {
			c.stop()
		}
		return nil, p.failed("could not be started: %s", text.Tail(fault.From(err).Message, 600))
	}
	return c, nil
}

func (p *plan) failed(format string, args ...any) *fault.Error {
	// A worktree is trusted with its repository, and is about to be removed.
	folder := p.Folder
	if p.tree != nil {
		folder = p.tree.from
	}
	return fault.New(StartFailed, p.Agent+" "+format, args...).
		WithHint("Have the user run `%s` once in %s, and deal with what it shows. `bridge doctor` checks that bridge is installed for it.", p.Agent, folder)
}

func (p *plan) awaitSession(ctx context.Context, c *client) (*peers.Session, error) {
	const lookEvery, screenEvery = 25 * time.Millisecond, 10
	ticker, limit := time.NewTicker(lookEvery), time.NewTimer(StartLimit)
	defer ticker.Stop()
	defer limit.Stop()
	screen := ""
	for look := 1; ; look++ {
		if session := p.findSession(c); session != nil {
			return session, nil
		}
		if c.pane.ID != "" && look%screenEvery == 0 {
			now, err := c.pane.Screen(ctx)
			switch screen = cmp.Or(now, screen); {
			case ctx.Err() != nil:
			case err != nil, strings.Contains(screen, tmux.ExitNotice):
				return nil, p.failed("ended as it started%s", lastLines(screen))
			case p.launcher.Obstacle(screen) != "":
				return nil, p.failed("stalled in %s, and was closed: %s", p.Folder, p.launcher.Obstacle(screen))
			}
		}
		select {
		case <-ctx.Done():
			return nil, fault.New(fault.Cancelled, "the start of %s was given up", p.Name).WithHint("It has been closed.")
		case <-limit.C:
			return nil, p.failed("did not become a peer within %s, and was closed%s", text.Duration(StartLimit), lastLines(screen))
		case <-ticker.C:
		}
	}
}

// findSession looks for the new client's session. It must be the right one, since it is about to be given trust.
func (p *plan) findSession(c *client) *peers.Session {
	for _, session := range p.mesh.Registry.InFolder(p.Folder) {
		isNew := session.Client != nil && !c.others[peers.ClientKey(session.Client)] && p.mesh.Registry.Lineage(session.ID).By == ""
		named := strings.EqualFold(session.Title, p.Name) || (!p.launch.Titled && session.Title == "")
		// The record of its first event comes a moment after the session, and says where it runs.
		if isNew && named && string(session.Kind) == p.Agent && statedir.Exists(p.mesh.Registry.RecentPath(session.ID)) {
			return session
		}
	}
	return nil
}

func lastLines(screen string) string {
	if screen = strings.Join(strings.Fields(screen), " "); screen == "" {
		return ""
	}
	return ". Its screen ended with: " + text.Line(text.Tail(screen, 400))
}
