package doctor

import (
	"context"
	"fmt"

	"session-bridge/internal/app"
)

// checkJobs only warns, since the rest of bridge works without jobs.
func checkJobs(ctx context.Context, a *app.App) []Check {
	health := a.Jobs().Health(ctx)
	var checks []Check
	if health.Ready {
		load := health.Capacity
		checks = append(checks, passed("jobs", fmt.Sprintf("Claude Code %s, credential from %s, %d of %d running, %d queued",
			health.Version, health.Auth.Source, load.Running, load.MaxRunning, load.Queued)))
	}
	for _, finding := range append(health.Problems, health.Warnings...) {
		checks = append(checks, Check{Name: "jobs", Status: Warning, Detail: finding.Message, Fix: finding.Hint})
	}
	return checks
}
