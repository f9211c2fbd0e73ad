package config

// Jobs is the [jobs] section.
type Jobs struct{}

func defaultJobs() Jobs { return Jobs{} }
