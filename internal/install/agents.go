package install

import (
	"context"
	"os"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/doctor"
)

// This file sets up the agents that implement agent.Installer.

// installFor passes over an agent that is not found, unless the user has named it.
func installFor(ctx context.Context, a *app.App, name string, installer agent.Installer, named bool, report func(string)) error {
	setup, err := a.Setup(name)
	if err != nil && !named {
		return nil
	} else if err != nil {
		return err
	}
	if err := installer.Install(ctx, setup, report); err != nil {
		return err
	}
	if check := doctor.CheckRelease(ctx, name, installer, setup.Program); check.Status != doctor.Passed {
		report("Warning: " + check.Detail + ". " + check.Fix)
	}
	return nil
}

func uninstallFor(ctx context.Context, a *app.App, name string, installer agent.Installer, report func(string)) error {
	// What needs no program is removed without one.
	setup, _ := a.Setup(name)
	if err := installer.Uninstall(ctx, setup, report); err != nil {
		return err
	}
	return os.RemoveAll(setup.Folder)
}
