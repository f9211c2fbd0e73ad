package config

// Browser is the [browser] section.
type Browser struct {
	Program string   `toml:"program" doc:"The Chrome, Chromium or Edge to launch. BRIDGE_CHROME overrides it. Unset, the first that is installed."`
	Flags   []string `toml:"flags" doc:"Further command-line flags for a launched browser."`
}

func defaultBrowser() Browser { return Browser{Flags: []string{}} }
