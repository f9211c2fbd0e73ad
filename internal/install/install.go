// Package install sets bridge up for each agent that is found, and the VS Code extension, and removes them again.
package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/doctor"
	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Install sets up one agent, or with nil all that are found and the editor. It runs each step, also after one has
// failed. Each reports what it did.
func Install(ctx context.Context, a *app.App, only agent.Agent, report func(line string)) error {
	err := writeProgram(ctx, a, report)
	if err == nil {
		for _, each := range chosen(only) {
			if installer, ok := each.(agent.Installer); ok {
				err = errors.Join(err, installFor(ctx, a, each.Name(), installer, only != nil, report))
			} else {
				err = errors.Join(err, registerPlugin(ctx, a, only != nil, report))
			}
		}
	}
	if only != nil {
		return err
	}
	return errors.Join(err, vscode.Install(ctx, a.Dir, report))
}

func chosen(only agent.Agent) []agent.Agent {
	if only != nil {
		return []agent.Agent{only}
	}
	return agent.All()
}

// writeProgram writes Claude Code's plugin, whose copy of the program the other agents run too.
func writeProgram(ctx context.Context, a *app.App, report func(string)) error {
	folder := a.PluginFolder()
	self, err := os.Executable()
	if err == nil {
		err = writePlugin(folder, self)
	}
	if err != nil {
		return fault.New(fault.Failed, "the plugin could not be written: %w", err).
			WithHint("Make %s writable, or set XDG_DATA_HOME.", folder)
	}
	a.Mesh().Registry.UndoSignOff()
	report("Wrote the plugin to " + folder + ".")
	if check := doctor.CheckCommand(ctx); check.Status != doctor.Passed {
		report("Note: " + check.Detail + ". " + check.Fix)
	}
	return nil
}

func registerPlugin(ctx context.Context, a *app.App, named bool, report func(string)) error {
	client, err := claudecode.Find(os.Environ())
	if err != nil && !named && a.Getenv("BRIDGE_CLAUDE") == "" {
		report("Claude Code is not on PATH, so the plugin is not registered. " +
			"Shells can use bridge now; run `bridge install` again once Claude Code is there.")
		return nil
	} else if err != nil {
		return err
	}
	if version, err := client.Version(ctx); err == nil {
		if check := doctor.CheckVersion(version); check.Status != doctor.Passed {
			report("Warning: " + check.Detail + ". " + check.Fix)
		}
	}
	if err := client.RegisterPlugin(ctx, a.PluginFolder()); err != nil {
		return err
	}
	report("Registered it with Claude Code. Each new session is a peer; there, /bridge lists what it can do.")
	return nil
}

// Uninstall undoes Install. It keeps mail and settings, and for one agent also the program, which the others run.
func Uninstall(ctx context.Context, a *app.App, only agent.Agent, report func(line string)) error {
	var err error
	anyRunning, stillUsed := false, false
	for _, each := range chosen(only) {
		running, failure := uninstallAgent(ctx, a, each, report)
		if installer, optional := each.(agent.Installer); optional && only == nil && failure != nil {
			report(passedOver(installer, failure))
			failure, stillUsed = nil, stillUsed || hasFiles(a, each.Name())
		}
		err, anyRunning = errors.Join(err, failure), anyRunning || running
	}
	if only != nil {
		return err
	}
	// An agent that still has its hooks needs the program.
	if stillUsed {
		report("Kept " + a.PluginFolder() + ", which that agent still runs.")
	} else if err == nil {
		err = removeProgram(a, anyRunning, report)
	}
	return errors.Join(err, vscode.Uninstall(ctx, report))
}

// uninstallAgent reports whether clients are running that have yet to unload bridge.
func uninstallAgent(ctx context.Context, a *app.App, each agent.Agent, report func(string)) (bool, error) {
	title, running := "Claude Code", 0
	var err error
	if installer, ok := each.(agent.Installer); ok {
		title, err = installer.Release().Title, uninstallFor(ctx, a, each.Name(), installer, report)
	} else {
		running, err = unregisterPlugin(ctx, a, report)
	}
	if err != nil {
		return false, err
	}
	left, clients, err := a.Mesh().Registry.SignOff(ctx, peers.Kind(each.Name()))
	if len(left) > 0 {
		report("These sessions can no longer be woken, and keep any mail: " + peers.Labels(left) + ".")
	}
	if running = max(running, clients); running > 0 {
		report("Restart " + title + " (" + text.Count(running, "running client") + "), so that it unloads the plugin.")
	}
	return running > 0, err
}

func unregisterPlugin(ctx context.Context, a *app.App, report func(string)) (running int, err error) {
	client, err := claudecode.Find(os.Environ())
	if err != nil {
		report("Claude Code was not found. If it has the plugin, run: claude plugin marketplace remove bridge")
		return 0, nil
	}
	if was, err := client.UnregisterPlugin(ctx); err != nil {
		return 0, err
	} else if was {
		report("Removed the plugin from Claude Code.")
		if err := claudecode.RemoveEmptyPluginTables(claudecode.ConfigDir(a.Getenv)); err != nil {
			return 0, err
		}
	}
	open, _ := client.OpenConversations(ctx) // A client that can't list them still shows by its session.
	return len(open), nil
}

func removeProgram(a *app.App, clientsRun bool, report func(string)) error {
	switch folder := a.PluginFolder(); {
	case !statedir.Exists(folder):
	case clientsRun:
		if err := silencePlugin(folder); err != nil {
			return err
		}
		report("Emptied " + folder + ". Running clients still look there, so uninstall again later to remove it.")
	default:
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
		_ = os.Remove(filepath.Dir(folder))
		report("Removed " + folder + ".")
	}
	report(fmt.Sprintf("Mail and settings stay in %s.", a.Dir))
	return nil
}
