package opencode

import (
	"cmp"
	"context"
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/agent"
)

// This file installs one file of our own. The plugin adds the MCP server and its permissions to the settings as they
// are loaded, so the user's opencode.json is never written.

//go:embed plugin.js
var plugin string

// placeholder stands in plugin.js for what an installation decides.
const placeholder = `JSON.parse("SETUP")`

// header is how plugin.js begins in every release.
const header = "// bridge's plugin for OpenCode."

// Release implements agent.Installer.
func (Agent) Release() agent.Release { return agent.Release{Title: "OpenCode", Tested: "1.19.5"} }

func pluginPath(setup agent.Setup) string {
	getenv := setup.Program.Getenv
	usual := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(getenv("HOME"), ".config")), "opencode")
	return filepath.Join(cmp.Or(getenv("OPENCODE_CONFIG_DIR"), usual), "plugins", "bridge.js")
}

func files(setup agent.Setup) agent.Files {
	// The client's dialog shows no person, so the server asks for the tools that need one.
	decided := agent.JSON(map[string]any{
		"hook": setup.HookCommand(Name), "server": setup.ServerCommand(Name), "timeout": callLimit.Milliseconds(),
		"unasked": slices.Concat(setup.Unasked, setup.ForPerson), "marker": agent.Marker,
	})
	return agent.Files{pluginPath(setup): strings.Replace(plugin, placeholder, strings.TrimSpace(decided), 1)}
}

// Install implements agent.Installer.
func (Agent) Install(_ context.Context, setup agent.Setup, report func(string)) error {
	if files(setup).Current() {
		report("OpenCode has the plugin already.")
		return nil
	} else if err := agent.CheckOwn(pluginPath(setup), header); err != nil {
		return err
	} else if err := files(setup).Write(); err != nil {
		return err
	}
	report("Wrote the plugin for OpenCode to " + pluginPath(setup) + ". It is loaded at OpenCode's next start.")
	return nil
}

// Uninstall implements agent.Installer.
func (Agent) Uninstall(_ context.Context, setup agent.Setup, report func(string)) error {
	return agent.RemoveFile(pluginPath(setup), header, report)
}

// Check implements agent.Installer.
func (Agent) Check(_ context.Context, setup agent.Setup) *agent.Problem {
	if err := agent.CheckOwn(pluginPath(setup), header); err != nil {
		return agent.ProblemOf(err)
	} else if !files(setup).Current() {
		return agent.NotInstalled(Name)
	}
	return nil
}
