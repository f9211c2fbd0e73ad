package capture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"

	"session-bridge/internal/secret"
	"session-bridge/internal/text"
)

const masked = secret.Masked

// maskHeaders returns headers under lower-case names, without credentials.
// Cookies keep their names and an authorization its scheme, which is often all that a fault needs.
func maskHeaders(headers network.Headers) map[string]string {
	safe := make(map[string]string, len(headers))
	for name, value := range headers {
		name = strings.ToLower(name)
		safe[name] = text.Clip(maskHeader(name, fmt.Sprint(value)), 1000)
	}
	return safe
}

func maskHeader(name, value string) string {
	switch name {
	case "cookie":
		return mapParts(value, "; ", maskCookie)
	case "set-cookie":
		return mapParts(value, "\n", func(line string) string {
			cookie, _, _ := strings.Cut(line, ";")
			return maskCookie(cookie) + line[len(cookie):]
		})
	case "authorization", "proxy-authorization":
		scheme, _, _ := strings.Cut(value, " ")
		if slices.Contains([]string{"basic", "bearer", "digest", "negotiate", "token", "dpop"}, strings.ToLower(scheme)) {
			return scheme + " " + masked
		}
		return masked
	case "www-authenticate", "proxy-authenticate", ":authority":
		return value
	case "referer", "location", ":path":
		return secret.MaskURL(value)
	}
	for _, word := range []string{"auth", "token", "secret", "password", "apikey", "-key", "_key", "session", "csrf", "xsrf", "jwt", "cookie"} {
		if strings.Contains(name, word) {
			return masked
		}
	}
	return value
}

func maskCookie(cookie string) string {
	if name, _, ok := strings.Cut(cookie, "="); ok && !strings.Contains(name, ";") {
		return name + "=" + masked
	}
	return masked
}

func mapParts(s, separator string, change func(string) string) string {
	parts := strings.Split(s, separator)
	for i, part := range parts {
		parts[i] = change(part)
	}
	return strings.Join(parts, separator)
}
