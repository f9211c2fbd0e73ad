package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// The names under which the client knows the plugin.
const (
	marketplace = "bridge"
	ID          = "bridge@" + marketplace
)

// Client is the path of the claude program.
type Client string

func (c Client) run(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, string(c), args...)
	// In a project's folder, the client would also read and change that project's settings.
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", &stdout, &stderr, time.Second
	if err := cmd.Run(); err != nil {
		return nil, fault.New(fault.Failed, "`claude %s` failed (%w): %s", strings.Join(args, " "), err, text.Tail(strings.TrimSpace(stdout.String()+stderr.String()), 1000)).
			WithHint("Run that command yourself to see more. An old Claude Code may need `claude update`.")
	}
	return stdout.Bytes(), nil
}

func (c Client) list(ctx context.Context, value any, args ...string) error {
	out, err := c.run(ctx, append(args, "--json")...)
	if err != nil {
		return err
	}
	return json.Unmarshal(out, value)
}

// Version is the client's, such as 2.1.358.
func (c Client) Version(ctx context.Context) (string, error) {
	out, err := c.run(ctx, "--version")
	version, _, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	return version, err
}

// Installed is a plugin that the client has.
type Installed struct {
	ID             string `json:"id"`
	Enabled        bool   `json:"enabled"`
	InstallPath    string `json:"installPath"`
	ReadFromFolder string `json:"readFromFolder"`
}

// Plugins lists the client's plugins.
func (c Client) Plugins(ctx context.Context) (plugins []Installed, err error) {
	err = c.list(ctx, &plugins, "plugin", "list")
	return plugins, err
}

// source returns the folder that the client has our marketplace from, and whether it has one at all.
func (c Client) source(ctx context.Context) (folder string, known bool, err error) {
	var marketplaces []struct{ Name, Path string }
	err = c.list(ctx, &marketplaces, "plugin", "marketplace", "list")
	for _, each := range marketplaces {
		if each.Name == marketplace {
			return each.Path, true, nil
		}
	}
	return "", false, err
}

// Register makes the client load the plugin from folder, in place of any earlier installation.
func (c Client) Register(ctx context.Context, folder string) error {
	source, known, err := c.source(ctx)
	if err != nil {
		return err
	}
	if known && source != folder {
		if _, err := c.Unregister(ctx); err != nil {
			return err
		}
	}
	if _, err := c.run(ctx, "plugin", "marketplace", "add", folder); err != nil {
		return err
	}
	if _, err := c.run(ctx, "plugin", "install", ID); err != nil {
		return err
	}
	plugins, err := c.Plugins(ctx)
	if slices.ContainsFunc(plugins, func(p Installed) bool { return p.ID == ID && !p.Enabled }) {
		_, err = c.run(ctx, "plugin", "enable", ID)
	}
	return err
}

// Unregister undoes Register, and reports whether there was anything to undo.
func (c Client) Unregister(ctx context.Context) (bool, error) {
	plugins, err := c.Plugins(ctx)
	if err != nil {
		return false, err
	}
	if i := slices.IndexFunc(plugins, func(p Installed) bool { return p.ID == ID }); i >= 0 {
		if _, err := c.run(ctx, "plugin", "uninstall", ID); err != nil {
			return false, err
		}
	}
	_, known, err := c.source(ctx)
	if known {
		_, err = c.run(ctx, "plugin", "marketplace", "remove", marketplace)
	}
	return known, err
}
