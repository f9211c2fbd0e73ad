package nvim

import (
	"context"

	"session-bridge/internal/editor/lsp"
)

// client is one of Neovim's language clients, asked on behalf of one file.
type client struct {
	id     int
	info   lsp.Info
	window *Window
	path   string
}

// Servers returns the clients that attach to the file's buffer, and waits for those that are starting.
func (w *Window) Servers(ctx context.Context, path string) ([]lsp.Server, error) {
	for {
		var found struct {
			Starting bool
			Clients  []struct {
				lsp.Info
				ID int
			}
		}
		if err := w.call(ctx, "clients", path, &found); err != nil {
			return nil, err
		}
		if !found.Starting {
			var servers []lsp.Server
			for _, c := range found.Clients {
				servers = append(servers, &client{id: c.ID, info: c.Info, window: w, path: path})
			}
			return servers, nil
		}
		if err := lsp.Pause(ctx); err != nil {
			return nil, err
		}
	}
}

func (c *client) Info() lsp.Info { return c.info }

func (c *client) Request(ctx context.Context, method string, params, result any) error {
	return c.relay(ctx, "request", method, params, result)
}

func (c *client) Run(ctx context.Context, command lsp.Command) (edits []lsp.WorkspaceEdit, err error) {
	err = c.relay(ctx, "run", "workspace/executeCommand", command, &edits)
	return edits, err
}

// relay has the answer sent later as a notification, so that the user can type meanwhile.
func (c *client) relay(ctx context.Context, function, method string, params, result any) error {
	conn := c.window.conn
	if c.window.channel == 0 {
		answer, err := conn.awaitUnlessBusy(ctx, conn.send("nvim_get_chan_info", 0))
		if err != nil {
			return err
		}
		info, _ := answer.(map[string]any)
		c.window.channel = number(info["id"])
	}
	ticket, answer := conn.expect()
	request := map[string]any{"client": c.id, "path": c.path, "method": method, "params": params, "channel": c.window.channel, "ticket": ticket}
	if err := c.window.call(ctx, function, request, nil); err != nil {
		return err
	}
	encoded, err := conn.awaitUnlessBusy(ctx, answer)
	if err != nil {
		return err
	}
	return decode(encoded, result)
}

func (c *client) Pushes(ctx context.Context, path string) (pushes lsp.Pushes, err error) {
	err = c.window.call(ctx, "pushes", path, &pushes)
	return pushes, err
}
