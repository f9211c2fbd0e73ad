package app

import (
	"context"
	"fmt"
	"os"
	"time"

	"session-bridge/internal/jobs"
	"session-bridge/internal/tool"
	"session-bridge/internal/tools/claude"
)

func (a *App) jobsArea() area {
	return area{
		tools:  func() []*tool.Tool { return claude.Tools(a.Jobs, a.Mesh) },
		checks: a.checkJobs,
	}
}

// Jobs returns the job service, with the current settings.
func (a *App) Jobs() *jobs.Service {
	self, _ := os.Executable() // without it, starting a job fails and says so
	settings := a.Settings().Jobs
	return jobs.New(jobs.Options{
		Dir: a.Dir, Environ: os.Environ(), Runner: []string{self, "job", "runner"}, Watcher: a.Watcher,
		MaxRunning: settings.MaxRunning, Keep: time.Duration(settings.KeepDays) * 24 * time.Hour,
	})
}

// checkJobs only warns, since the rest of bridge works without jobs.
func (a *App) checkJobs(ctx context.Context) []Check {
	health := a.Jobs().Health(ctx)
	var checks []Check
	if health.Ready {
		checks = append(checks, Check{Name: "jobs", Status: Passed, Detail: fmt.Sprintf("Claude Code %s, credential from %s, %d of %d running, %d queued",
			health.Version, health.Auth.Source, health.Capacity.Running, health.Capacity.MaxRunning, health.Capacity.Queued)})
	}
	for _, finding := range append(health.Problems, health.Warnings...) {
		checks = append(checks, Check{Name: "jobs", Status: Warning, Detail: finding.Message, Fix: finding.Hint})
	}
	return checks
}
