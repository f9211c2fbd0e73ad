package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/plugin"
	"session-bridge/internal/statedir"
)

// testedClient is the Claude Code release that the tests run.
const testedClient = "2.1.358"

func (a *App) installPlugin(ctx context.Context, report func(string)) error {
	folder := plugin.Folder(a.Getenv)
	self, err := os.Executable()
	if err == nil {
		err = plugin.Write(folder, self)
	}
	if err != nil {
		return fault.New(fault.Failed, "the plugin could not be written: %w", err).WithHint("Make %s writable, or set XDG_DATA_HOME.", folder)
	}
	report("Wrote the plugin to " + folder + ".")
	if check := checkCommand(ctx); check.Status != Passed {
		report("Note: " + check.Detail + ". " + check.Fix)
	}
	client, err := claudecode.Find(os.Environ())
	if err != nil && a.Getenv("BRIDGE_CLAUDE") == "" {
		report("Claude Code is not on PATH, so the plugin is not registered. Shells can use bridge now; run `bridge install` again once Claude Code is there.")
		return nil
	} else if err != nil {
		return err
	}
	if err := client.RegisterPlugin(ctx, folder); err != nil {
		return err
	}
	report("Registered it with Claude Code. In a new session, type: /bridge start")
	return nil
}

func (a *App) uninstallPlugin(ctx context.Context, report func(string)) error {
	if client, err := claudecode.Find(os.Environ()); err != nil {
		report("Claude Code was not found. If it has the plugin, run: claude plugin marketplace remove bridge")
	} else if was, err := client.UnregisterPlugin(ctx); err != nil {
		return err
	} else if was {
		report("Removed the plugin from Claude Code.")
	}
	folder := plugin.Folder(a.Getenv)
	if statedir.Exists(folder) {
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
		_ = os.Remove(filepath.Dir(folder))
		report("Removed " + folder + ".")
	}
	report(fmt.Sprintf("Mail and settings stay in %s.", a.Dir))
	return nil
}

// identify asks a program for its version. ours is false if it is some other bridge.
func identify(ctx context.Context, program string) (version, revision string, ours bool) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var said struct {
		Version, Revision string
		Format            int
	}
	out, err := exec.CommandContext(ctx, program, "version", "--json").Output()
	ours = err == nil && json.Unmarshal(out, &said) == nil && said.Format > 0
	return said.Version, said.Revision, ours
}

// checkCommand looks at what typing bridge would run.
func checkCommand(ctx context.Context) Check {
	path, err := exec.LookPath("bridge")
	if err != nil {
		self, _ := os.Executable()
		return Check{"command", Warning, "there is no bridge on PATH", "Add " + filepath.Dir(self) + " to PATH."}
	}
	if _, _, ours := identify(ctx, path); !ours {
		return Check{"command", Warning, "bridge is shadowed on PATH by " + path + ", which is another program (on Linux, iproute2's)",
			"Type session-bridge instead, or put its folder first on PATH. The plugin is not affected."}
	}
	return Check{Name: "command", Status: Passed, Detail: "bridge is " + path}
}

func (a *App) checkClient(ctx context.Context) []Check {
	client, err := claudecode.Find(os.Environ())
	var version string
	if err == nil {
		version, err = client.Version(ctx)
	}
	if err != nil {
		return []Check{{"client", Warning, err.Error() + "; shells and other MCP clients still work", fault.From(err).Hint}}
	}
	checks := []Check{{Name: "client", Status: Passed, Detail: "Claude Code " + version}}
	if semver.Compare("v"+version, "v"+testedClient) < 0 {
		checks[0] = Check{"client", Warning, "Claude Code " + version + " is older than " + testedClient + ", so waking may not work", "Run `claude update`."}
	}
	plugins, err := client.Plugins(ctx)
	if err != nil {
		return append(checks, Check{"plugin", Warning, err.Error(), fault.From(err).Hint})
	}
	checks = append(checks, a.checkPlugin(ctx, plugins), a.checkHooks())
	for _, installed := range plugins {
		if strings.HasPrefix(installed.ID, "session-bridge@") && installed.Enabled {
			return append(checks, Check{"bash plugin", Warning, installed.ID + " is still installed; it also claims /bridge", "Run `claude plugin uninstall " + installed.ID + "`."})
		}
	}
	return append(checks, Check{Name: "bash plugin", Status: Passed, Detail: "not installed"})
}

func (a *App) checkPlugin(ctx context.Context, plugins []claudecode.Plugin) Check {
	const reinstall = "Run `bridge install`, then restart Claude Code."
	i := slices.IndexFunc(plugins, func(p claudecode.Plugin) bool { return strings.HasPrefix(p.ID, "bridge@") })
	if i < 0 {
		return Check{"plugin", Warning, "not installed, so /bridge works only with claude --plugin-dir", reinstall}
	}
	folder := cmp.Or(plugins[i].ReadFromFolder, plugins[i].InstallPath)
	version, commit, runs := identify(ctx, filepath.Join(folder, "bin", "bridge"))
	switch {
	case !plugins[i].Enabled:
		return Check{"plugin", Failed, plugins[i].ID + " is disabled", "Run `claude plugin enable " + plugins[i].ID + "`."}
	case !runs:
		return Check{"plugin", Failed, "the plugin in " + folder + " can't run its program", reinstall}
	case !statedir.Exists(filepath.Join(folder, "hooks", "hooks.json")):
		return Check{"plugin", Failed, "the plugin in " + folder + " has lost its hooks", reinstall}
	case version != Version || commit != Revision():
		return Check{"plugin", Warning, fmt.Sprintf("it runs bridge %s %s, and this is %s %s", version, commit, Version, Revision()), reinstall}
	}
	return Check{Name: "plugin", Status: Passed, Detail: plugins[i].ID + " in " + folder}
}

// checkHooks looks for the client's switch that turns every hook off.
func (a *App) checkHooks() Check {
	if path := claudecode.HooksDisabledBy(a.claudeConfig(), a.Folder); path != "" {
		return Check{"hooks", Failed, path + " sets disableAllHooks, so nothing wakes a session", "Remove that setting, or use /bridge listen."}
	}
	return Check{Name: "hooks", Status: Passed, Detail: "no setting turns them off"}
}
