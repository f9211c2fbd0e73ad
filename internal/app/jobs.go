package app

import (
	"os"
	"time"

	"session-bridge/internal/jobs"
)

// Jobs returns the job service, with the current settings.
func (a *App) Jobs() *jobs.Service {
	self, _ := os.Executable() // without it, starting a job fails and says so
	settings := a.Settings().Jobs
	return jobs.New(jobs.Options{
		Dir: a.Dir, Environ: os.Environ(), Runner: []string{self, "job", "runner"}, Watcher: a.Watcher,
		MaxRunning: settings.MaxRunning, Keep: time.Duration(settings.KeepDays) * 24 * time.Hour,
	})
}
