package doctor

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

	"session-bridge/internal/app"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
)

// testedClient is the Claude Code release that the tests run.
const testedClient = "2.1.358"

// identify asks a program for its version. ours is false if it is some other bridge.
func identify(ctx context.Context, program string, args ...string) (version, revision string, ours bool) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var said struct {
		Version, Revision string
		Format            int
	}
	cmd := exec.CommandContext(ctx, program, append(args, "version", "--json")...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	ours = err == nil && json.Unmarshal(out, &said) == nil && said.Format > 0
	return said.Version, said.Revision, ours
}

// CheckCommand looks at what typing bridge would run.
func CheckCommand(ctx context.Context) Check {
	path, err := exec.LookPath("bridge")
	if err != nil {
		self, _ := os.Executable()
		return Check{"command", Warning, "there is no bridge on PATH", "Add " + filepath.Dir(self) + " to PATH."}
	}
	if _, _, ours := identify(ctx, path); !ours {
		return Check{"command", Warning, "bridge is shadowed on PATH by " + path + ", which is another program (on Linux, iproute2's)",
			"Type session-bridge instead, or put its folder first on PATH. The plugin is not affected."}
	}
	return passed("command", "bridge is "+path)
}

// CheckVersion judges the version of Claude Code.
func CheckVersion(version string) Check {
	const update = "Run `claude update`."
	switch {
	case !semver.IsValid("v" + version):
		return Check{"client", Warning, "Claude Code's version can't be read; bridge needs " + claudecode.MinVersion + " or later", update}
	case semver.Compare("v"+version, "v"+claudecode.MinVersion) < 0:
		return Check{"client", Warning, "Claude Code " + version + " " + claudecode.TooOld, update}
	case semver.Compare("v"+version, "v"+testedClient) < 0:
		return Check{"client", Warning, "Claude Code " + version + " is older than " + testedClient + ", with which bridge is tested", update}
	}
	return passed("client", "Claude Code "+version)
}

func checkClient(ctx context.Context, a *app.App) []Check {
	client, err := claudecode.Find(os.Environ())
	var version string
	if err == nil {
		version, err = client.Version(ctx)
	}
	if err != nil {
		return []Check{{"client", Warning, err.Error() + "; shells and other MCP clients still work", fault.From(err).Hint}}
	}
	checks := []Check{CheckVersion(version)}
	plugins, err := client.Plugins(ctx)
	if err != nil {
		return append(checks, fromError("plugin", Warning, err))
	}
	checks = append(checks, checkPlugin(ctx, plugins), checkHooks(a))
	for _, installed := range plugins {
		if strings.HasPrefix(installed.ID, "session-bridge@") && installed.Enabled {
			return append(checks, Check{"bash plugin", Warning, installed.ID + " is still installed; it also claims /bridge", "Run `claude plugin uninstall " + installed.ID + "`."})
		}
	}
	return append(checks, passed("bash plugin", "not installed"))
}

func checkPlugin(ctx context.Context, plugins []claudecode.Plugin) Check {
	const reinstall = "Run `bridge install`, then restart Claude Code."
	i := slices.IndexFunc(plugins, func(p claudecode.Plugin) bool { return strings.HasPrefix(p.ID, "bridge@") })
	if i < 0 {
		return Check{"plugin", Warning, "not installed, so /bridge works only with claude --plugin-dir", reinstall}
	}
	folder := cmp.Or(plugins[i].ReadFromFolder, plugins[i].InstallPath)
	version, commit, runs := identify(ctx, "/bin/sh", filepath.Join(folder, "bin", "bridge"))
	switch {
	case !plugins[i].Enabled:
		return Check{"plugin", Failed, plugins[i].ID + " is disabled", "Run `claude plugin enable " + plugins[i].ID + "`."}
	case !runs:
		return Check{"plugin", Failed, "the plugin in " + folder + " can't run its program", reinstall}
	case !statedir.Exists(filepath.Join(folder, "hooks", "hooks.json")):
		return Check{"plugin", Failed, "the plugin in " + folder + " has lost its hooks", reinstall}
	case version != app.Version || commit != app.Revision():
		return Check{"plugin", Warning, fmt.Sprintf("it runs bridge %s %s, and this is %s %s", version, commit, app.Version, app.Revision()), reinstall}
	}
	return passed("plugin", plugins[i].ID+" in "+folder)
}

// checkHooks looks for the client's switch that turns every hook off.
func checkHooks(a *app.App) Check {
	if path := claudecode.HooksDisabledBy(claudecode.ConfigDir(a.Getenv), a.Folder); path != "" {
		return Check{"hooks", Failed, path + " sets disableAllHooks, so nothing wakes a session", "Remove that setting, or use /bridge listen."}
	}
	return passed("hooks", "no setting turns them off")
}
