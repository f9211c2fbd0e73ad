package claudecode

import (
	"context"
	"slices"
	"time"
)

// The names under which the client knows our plugin.
const (
	marketplace = "bridge"
	PluginID    = "bridge@" + marketplace
)

// plugin runs a `claude plugin` command, which may copy files.
func (p Program) plugin(ctx context.Context, args ...string) error {
	_, err := p.run(ctx, 2*time.Minute, append([]string{"plugin"}, args...)...)
	return err
}

// Plugin is a plugin that the client has.
type Plugin struct {
	ID             string `json:"id"`
	Enabled        bool   `json:"enabled"`
	InstallPath    string `json:"installPath"`
	ReadFromFolder string `json:"readFromFolder"`
}

// Plugins lists the client's plugins.
func (p Program) Plugins(ctx context.Context) (plugins []Plugin, err error) {
	err = p.list(ctx, &plugins, "plugin", "list")
	return plugins, err
}

// marketplaceFolder returns the folder that the client has our marketplace from, and whether it has one at all.
func (p Program) marketplaceFolder(ctx context.Context) (folder string, known bool, err error) {
	var marketplaces []struct{ Name, Path string }
	err = p.list(ctx, &marketplaces, "plugin", "marketplace", "list")
	for _, each := range marketplaces {
		if each.Name == marketplace {
			return each.Path, true, nil
		}
	}
	return "", false, err
}

// RegisterPlugin makes the client load the plugin from folder, in place of any earlier installation.
func (p Program) RegisterPlugin(ctx context.Context, folder string) error {
	source, known, err := p.marketplaceFolder(ctx)
	if err != nil {
		return err
	}
	if known && source != folder {
		if _, err := p.UnregisterPlugin(ctx); err != nil {
			return err
		}
	}
	if err := p.plugin(ctx, "marketplace", "add", folder); err != nil {
		return err
	}
	if err := p.plugin(ctx, "install", PluginID); err != nil {
		return err
	}
	plugins, err := p.Plugins(ctx)
	if slices.ContainsFunc(plugins, func(each Plugin) bool { return each.ID == PluginID && !each.Enabled }) {
		err = p.plugin(ctx, "enable", PluginID)
	}
	return err
}

// UnregisterPlugin undoes RegisterPlugin, and reports whether there was anything to undo.
func (p Program) UnregisterPlugin(ctx context.Context) (bool, error) {
	plugins, err := p.Plugins(ctx)
	if err != nil {
		return false, err
	}
	if i := slices.IndexFunc(plugins, func(each Plugin) bool { return each.ID == PluginID }); i >= 0 {
		if err := p.plugin(ctx, "uninstall", PluginID); err != nil {
			return false, err
		}
	}
	_, known, err := p.marketplaceFolder(ctx)
	if known {
		err = p.plugin(ctx, "marketplace", "remove", marketplace)
	}
	return known, err
}
