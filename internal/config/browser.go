package config

// Browser is the [browser] section.
type Browser struct{}

func defaultBrowser() Browser { return Browser{} }
