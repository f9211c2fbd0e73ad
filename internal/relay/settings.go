package relay

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"session-bridge/internal/config"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// Configure takes each value from the flags, else the environment, else the settings. host may be empty.
func Configure(flags config.Relay, getenv func(string) string, settings config.Relay) (access Access, host string) {
	pick := func(flag, variable, setting string) string {
		return cmp.Or(flag, getenv("BRIDGE_RELAY_"+variable), setting)
	}
	file := func(flag, variable, setting string) string {
		path := pick(flag, variable, setting)
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			return filepath.Join(getenv("HOME"), rest)
		}
		return path
	}
	plaintext, _ := strconv.ParseBool(pick("", "ALLOW_PLAINTEXT", strconv.FormatBool(settings.AllowPlaintext)))
	return Access{
		URL: pick(flags.URL, "URL", settings.URL), Token: pick(flags.Token, "TOKEN", settings.Token),
		User: pick(flags.User, "USER", settings.User), Password: pick(flags.Password, "PASSWORD", settings.Password),
		Creds: file(flags.Creds, "CREDS", settings.Creds), NKey: file(flags.NKey, "NKEY", settings.NKey),
		CA: file(flags.CA, "CA", settings.CA), Cert: file(flags.Cert, "CERT", settings.Cert),
		Key: file(flags.Key, "KEY", settings.Key), AllowPlaintext: flags.AllowPlaintext || plaintext,
	}, pick(flags.Host, "HOST", settings.Host)
}

// savedHost is the default name that a relay has used on a machine.
type savedHost struct {
	Host    string `json:"host"`
	Machine string `json:"machine"`
}

// DefaultHost is the name that the machine had when this state folder first ran a relay on it. A Mac is renamed
// when its network changes, and under a new name its sessions would be strangers to other hosts.
func DefaultHost(dir statedir.Dir) string { return defaultHost(dir, proc.Here()) }

func defaultHost(dir statedir.Dir, here proc.Place) string {
	var saved savedHost
	if statedir.ReadJSON(dir.Relay("host.json"), &saved) == nil && saved.Host != "" && saved.Machine == here.Machine {
		return saved.Host
	}
	return FitHost(here.Host)
}

// keepDefaultHost returns the default name, and saves it for later runs.
func keepDefaultHost(dir statedir.Dir, here proc.Place) (string, error) {
	host := defaultHost(dir, here)
	return host, dir.WriteJSON(dir.Relay("host.json"), savedHost{host, here.Machine})
}
