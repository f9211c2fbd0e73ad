package config

import (
	"reflect"
	"strings"
)

// Relay is the [relay] section.
type Relay struct {
	URL            string   `toml:"url" secret:"url" doc:"The NATS server that bridge relay joins. A flag or a BRIDGE_RELAY_* variable overrides each relay setting but share."`
	Host           string   `toml:"host" doc:"What other hosts call this one. Unset, the machine's name."`
	Share          []string `toml:"share" enum:"editor,browser,terminal,debug,activity" doc:"What other hosts may read directly, where a session shares it too."`
	Creds          string   `toml:"creds" doc:"A NATS credentials file."`
	NKey           string   `toml:"nkey" doc:"A file with a NATS user's nkey seed."`
	Token          string   `toml:"token" secret:"all" doc:"The server's token."`
	User           string   `toml:"user" doc:"A NATS user's name."`
	Password       string   `toml:"password" secret:"all" doc:"That user's password."`
	CA             string   `toml:"ca" doc:"A PEM file with the authority of the server's TLS certificate. Unset, the system's."`
	Cert           string   `toml:"cert" doc:"A PEM file with a TLS client certificate."`
	Key            string   `toml:"key" doc:"A PEM file with that certificate's key."`
	AllowPlaintext bool     `toml:"allowPlaintext" doc:"Join a server that is not on loopback without TLS."`
}

func defaultRelay() Relay { return Relay{Share: []string{}} }

// shown is a setting's value, with what its secret tag names hidden: all of it, or a URL's credentials.
func shown(value reflect.Value, tag reflect.StructTag) any {
	const hidden = "(hidden)"
	secret := tag.Get("secret")
	if secret == "" || value.IsZero() {
		return value.Interface()
	} else if secret != "url" {
		return hidden
	}
	if at := strings.LastIndexByte(value.String(), '@'); at >= 0 {
		return hidden + value.String()[at:]
	}
	return value.String()
}
