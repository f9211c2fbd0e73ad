package app

import (
	"context"
	"errors"
)

// Install runs every area's install step, also after one has failed. Each reports what it did.
func (a *App) Install(ctx context.Context, report func(line string)) (err error) {
	for _, area := range a.areas() {
		if area.install != nil {
			err = errors.Join(err, area.install(ctx, report))
		}
	}
	return err
}

// Uninstall undoes Install. It keeps mail and settings.
func (a *App) Uninstall(ctx context.Context, report func(line string)) (err error) {
	for _, area := range a.areas() {
		if area.uninstall != nil {
			err = errors.Join(err, area.uninstall(ctx, report))
		}
	}
	return err
}
