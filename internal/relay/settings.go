package relay

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"session-bridge/internal/config"
)

// Configure takes each value from the flags, else the environment, else the settings.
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
	machine, _ := os.Hostname()
	return Access{
		URL: pick(flags.URL, "URL", settings.URL), Token: pick(flags.Token, "TOKEN", settings.Token),
		User: pick(flags.User, "USER", settings.User), Password: pick(flags.Password, "PASSWORD", settings.Password),
		Creds: file(flags.Creds, "CREDS", settings.Creds), NKey: file(flags.NKey, "NKEY", settings.NKey),
		CA: file(flags.CA, "CA", settings.CA), Cert: file(flags.Cert, "CERT", settings.Cert),
		Key: file(flags.Key, "KEY", settings.Key), AllowPlaintext: flags.AllowPlaintext || plaintext,
	}, cmp.Or(pick(flags.Host, "HOST", settings.Host), FitHost(machine))
}
