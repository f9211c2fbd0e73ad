package install

import (
	"context"
	"os"
	"strings"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/doctor"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
)

// This file sets up the agents that implement agent.Installer.

// installFor passes over an agent that is not found or can't be set up, unless the user has named it.
func installFor(ctx context.Context, a *app.App, name string, installer agent.Installer, named bool, report func(string)) error {
	setup, err := a.Setup(name)
	if err != nil && !named {
		return nil
	} else if err != nil {
		return err
	}
	if err := installer.Install(ctx, setup, report); err != nil && named {
		return err
	} else if err != nil {
		report(passedOver(installer, err))
	}
	if check := doctor.CheckRelease(ctx, name, installer, setup.Program); check.Status != doctor.Passed {
		report("Warning: " + check.Detail + ". " + check.Fix)
	}
	return nil
}

func passedOver(installer agent.Installer, err error) string {
	return strings.TrimSpace("Warning: " + installer.Release().Title + " was passed over: " + strings.TrimSuffix(err.Error(), ".") + ". " + fault.From(err).Hint)
}

// hasFiles reports whether bridge has been set up for the agent, as far as its own folder shows.
func hasFiles(a *app.App, name string) bool {
	setup, _ := a.Setup(name)
	return statedir.Exists(setup.Folder)
}

func uninstallFor(ctx context.Context, a *app.App, name string, installer agent.Installer, report func(string)) error {
	// What needs no program is removed without one.
	setup, _ := a.Setup(name)
	if err := installer.Uninstall(ctx, setup, report); err != nil {
		return err
	}
	return os.RemoveAll(setup.Folder)
}
