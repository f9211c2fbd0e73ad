// Package install puts the Claude Code plugin and the VS Code extension in place, and removes them.
package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"session-bridge/internal/app"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/doctor"
	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Install runs each step, also after one has failed. Each reports what it did.
func Install(ctx context.Context, a *app.App, report func(line string)) error {
	return errors.Join(installPlugin(ctx, a, report), vscode.Install(ctx, a.Dir, report))
}

// Uninstall undoes Install. It keeps mail and settings.
func Uninstall(ctx context.Context, a *app.App, report func(line string)) error {
	return errors.Join(uninstallPlugin(ctx, a, report), vscode.Uninstall(ctx, report))
}

func installPlugin(ctx context.Context, a *app.App, report func(string)) error {
	folder := pluginFolder(a.Getenv)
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
	client, err := claudecode.Find(os.Environ())
	if err != nil && a.Getenv("BRIDGE_CLAUDE") == "" {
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
	if err := client.RegisterPlugin(ctx, folder); err != nil {
		return err
	}
	report("Registered it with Claude Code. In a new session, type: /bridge start")
	return nil
}

func uninstallPlugin(ctx context.Context, a *app.App, report func(string)) error {
	running := 0
	if client, err := claudecode.Find(os.Environ()); err != nil {
		report("Claude Code was not found. If it has the plugin, run: claude plugin marketplace remove bridge")
	} else if was, err := client.UnregisterPlugin(ctx); err != nil {
		return err
	} else {
		if was {
			report("Removed the plugin from Claude Code.")
		}
		open, _ := client.OpenConversations(ctx) // A client that can't list them still shows by its session.
		running = len(open)
	}
	left, err := a.Mesh().Registry.SignOff(ctx, claudecode.Name)
	if err != nil {
		return err
	} else if len(left) > 0 {
		report("These sessions can no longer be woken, and keep any mail: " + peers.Labels(left) + ".")
	}
	running = max(running, len(left))
	switch folder := pluginFolder(a.Getenv); {
	case !statedir.Exists(folder):
	case running > 0:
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
	if running > 0 {
		report("Restart Claude Code (" + text.Count(running, "running client") + "), so that it unloads the plugin.")
	}
	report(fmt.Sprintf("Mail and settings stay in %s.", a.Dir))
	return nil
}
