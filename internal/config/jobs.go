package config

// Jobs is the [jobs] section.
type Jobs struct {
	MaxRunning int `toml:"maxRunning" min:"1" max:"64" doc:"Headless Claude Code jobs that run at once on this machine. The rest queue."`
	KeepDays   int `toml:"keepDays" min:"1" max:"36500" doc:"Days to keep a finished job and its output."`
}

func defaultJobs() Jobs { return Jobs{MaxRunning: 2, KeepDays: 7} }
