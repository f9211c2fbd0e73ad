package codex

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"session-bridge/internal/agent"
)

// This file installs a plugin through the client's own commands, which keep the user's settings and comments.

const (
	marketplace = "bridge"
	pluginID    = "bridge@" + marketplace
	review      = `Start codex, and choose "Trust all and continue" or review the hooks one by one. Until then it is no peer.`
)

// Release implements agent.Installer.
func (Agent) Release() agent.Release { return agent.Release{Title: "Codex CLI", Tested: "0.177.3"} }

// pluginFiles are those of the plugin, in its own folder or in the client's copy of that. The hooks name no version,
// since a change would need the user's review again.
func pluginFiles(setup agent.Setup, folder string) agent.Files {
	hooks := object{}
	for name, kind := range eventKinds {
		hook := object{"type": "command", "command": setup.HookLine(Name), "timeout": 15}
		if kind == agent.ClientEnded || kind == agent.TurnInterrupted {
			hook["timeout"] = 3 // The client allows no more.
		}
		hooks[name] = []object{{"hooks": []object{hook}}}
	}
	approvals := object{}
	for _, tool := range setup.Asked {
		approvals[tool] = object{"approval_mode": "prompt"}
	}
	// The server asks for these, and one dialog is enough.
	for _, tool := range setup.ForPerson {
		approvals[tool] = object{"approval_mode": "approve"}
	}
	command := setup.ServerCommand(Name)
	return agent.Files{
		filepath.Join(folder, ".codex-plugin", "plugin.json"): agent.JSON(object{
			"name": "bridge", "version": setup.Version, "description": "Ask other agents' sessions, and use the editor and the browser.", "mcpServers": "./.mcp.json",
		}),
		filepath.Join(folder, "hooks", "hooks.json"): agent.JSON(object{"hooks": hooks}),
		filepath.Join(folder, ".mcp.json"): agent.JSON(object{"mcpServers": object{"bridge": object{
			"command": command[0], "args": command[1:], "env_vars": passedVariables, "tool_timeout_sec": callLimit.Seconds(), "tools": approvals,
		}}}),
	}
}

// passedVariables are those that the server needs beyond the few that the client always passes on.
var passedVariables = []string{
	"BRIDGE_DIR", "BRIDGE_LOG", "BRIDGE_NO_MESH", "BRIDGE_CLAUDE", "BRIDGE_CHROME", "CODEX_HOME", "CLAUDE_CONFIG_DIR",
	"XDG_RUNTIME_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "TMUX_TMPDIR",
}

// copiedFiles are the plugin's files in the client's own copy.
func copiedFiles(setup agent.Setup) agent.Files {
	return pluginFiles(setup, filepath.Join(home(setup.Program.Getenv), "plugins", "cache", marketplace, "bridge", setup.Version))
}

// registration is what the client's settings say of our plugin.
type registration struct {
	// source is the folder of our marketplace, or "".
	source             string
	installed, enabled bool
	// hidden says that the user has a server of the same name.
	hidden bool
	// reviews are the paths of the keys that hold only the user's review of our hooks.
	reviews []string
}

func readRegistration(setup agent.Setup) (found registration, err error) {
	var settings struct {
		Marketplaces map[string]struct{ Source string }
		Servers      map[string]struct{} `toml:"mcp_servers"`
		Plugins      map[string]struct{ Enabled *bool }
		Hooks        object
	}
	err = readSettings(setup, &settings)
	plugin, installed := settings.Plugins[pluginID]
	_, hidden := settings.Servers["bridge"]
	return registration{
		source: settings.Marketplaces[marketplace].Source, installed: installed, enabled: installed && (plugin.Enabled == nil || *plugin.Enabled),
		hidden: hidden, reviews: reviewKeys(settings.Hooks),
	}, err
}

// taken returns an error if the marketplace of our name is the user's own, and with it the plugin.
func (r registration) taken(setup agent.Setup) error {
	if r.source != "" && !setup.Made(r.source) {
		return agent.NameTaken("the marketplace " + marketplace + ", from " + r.source + ",")
	}
	return nil
}

// reviewKeys names a whole table where that would otherwise be left empty.
func reviewKeys(hooks object) (paths []string) {
	state, _ := hooks["state"].(object)
	for _, key := range slices.Sorted(maps.Keys(state)) {
		if strings.HasPrefix(key, pluginID+":") {
			paths = append(paths, "hooks.state."+strconv.Quote(key))
		}
	}
	switch {
	case len(paths) == 0 || len(paths) < len(state):
		return paths
	case len(hooks) > 1:
		return []string{"hooks.state"}
	}
	return []string{"hooks"}
}

// Install implements agent.Installer.
func (a Agent) Install(ctx context.Context, setup agent.Setup, report func(string)) error {
	found, err := readRegistration(setup)
	if err = cmp.Or(err, found.taken(setup)); err != nil {
		return err
	}
	files := pluginFiles(setup, filepath.Join(setup.Folder, "bridge"))
	files[filepath.Join(setup.Folder, ".agents", "plugins", "marketplace.json")] = agent.JSON(object{
		"name": marketplace, "plugins": []object{{"name": "bridge", "source": object{"source": "local", "path": "./bridge"}}},
	})
	if err := files.Write(); err != nil {
		return err
	}
	if found.source == setup.Folder && found.enabled && copiedFiles(setup).Current() {
		report("Codex CLI has the plugin already.")
	} else {
		// The client refuses a home that does not exist.
		if err := os.MkdirAll(home(setup.Program.Getenv), 0o700); err != nil {
			return err
		}
		commands := [][]string{{"plugin", "marketplace", "add", setup.Folder}, {"plugin", "add", pluginID}}
		if found.source != "" && found.source != setup.Folder {
			commands = slices.Insert(commands, 0, []string{"plugin", "marketplace", "remove", marketplace})
		}
		if err := keepingEncoding(setup, func() error { return setup.Program.RunEach(ctx, commands...) }); err != nil {
			return err
		}
		report("Added the plugin " + pluginID + " to Codex CLI, in " + settingsPath(setup) + ".")
	}
	if problem := a.Check(ctx, setup); problem != nil {
		report("Codex CLI: " + problem.Detail + ". " + problem.Fix)
	}
	return nil
}

// Uninstall implements agent.Installer.
func (Agent) Uninstall(ctx context.Context, setup agent.Setup, report func(string)) error {
	found, err := readRegistration(setup)
	if taken := found.taken(setup); taken != nil {
		report("Codex CLI: " + taken.Error() + ", so it stays.")
		return nil
	}
	var commands [][]string
	if found.installed {
		commands = append(commands, []string{"plugin", "remove", pluginID})
	}
	if found.source != "" {
		commands = append(commands, []string{"plugin", "marketplace", "remove", marketplace})
	}
	switch {
	case err != nil || (commands == nil && (found.reviews == nil || setup.Program.Path == "")):
	case setup.Program.Path == "":
		report("Codex CLI is not on PATH. Run: codex plugin remove " + pluginID + " && codex plugin marketplace remove " + marketplace)
	default:
		err = keepingEncoding(setup, func() error {
			if err := setup.Program.RunEach(ctx, commands...); err != nil {
				return err
			}
			return removeKeys(ctx, setup.Program, found.reviews)
		})
		if err == nil {
			report("Removed the plugin from Codex CLI.")
		}
	}
	return err
}

// Check implements agent.Installer.
func (Agent) Check(ctx context.Context, setup agent.Setup) *agent.Problem {
	found, err := readRegistration(setup)
	switch err = cmp.Or(err, found.taken(setup)); {
	case err != nil:
		return agent.ProblemOf(err)
	case !found.installed || !copiedFiles(setup).Current():
		return agent.NotInstalled(Name)
	case !found.enabled:
		return &agent.Problem{Detail: "the plugin is turned off", Fix: "Run `bridge install --agent codex`."}
	case found.hidden:
		return &agent.Problem{Detail: "an MCP server named bridge, added by hand, hides the plugin's", Fix: "Run `codex mcp remove bridge`."}
	}
	// Only the client can tell whether a review still holds.
	var set, running int
	err = withOwnServer(ctx, setup.Program, func(s server) (err error) {
		set, running, err = s.ourHooks(ctx, "/")
		return err
	})
	switch {
	case err != nil || set == 0:
		return &agent.Problem{Detail: "it does not list the plugin's hooks", Fix: "Update it, and check that no setting turns its hooks or plugins off."}
	case running < set:
		return &agent.Problem{Detail: "the plugin's hooks wait for your review", Fix: review}
	}
	return nil
}
