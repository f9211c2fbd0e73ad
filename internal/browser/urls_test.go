package browser

import (
	"strings"
	"testing"

	"session-bridge/internal/fault"
	"session-bridge/internal/testbed"
	"session-bridge/internal/workspace"
)

func TestCheckURL(t *testing.T) {
	bed := testbed.New(t)
	files := workspace.Workspace{Root: bed.Dir("project")}
	bed.Write("project/index.html", "")
	for address, want := range map[string]string{
		"localhost:3000/a?b=c:d": "http://localhost:3000/a?b=c:d",
		" app.localhost ":        "http://app.localhost",
		"127.0.0.1":              "http://127.0.0.1",
		"[::1]:8080":             "http://[::1]:8080",
		"example.test/a":         "https://example.test/a",
		"HTTP://example.test":    "HTTP://example.test",
		"http://a.test/100%":     "http://a.test/100%",
		"data:text/html,<p>50%":  "data:text/html,<p>50%",
		"index.html":             "file://ROOT/index.html",
		"indx.html":              "file://ROOT/indx.html",
		"dist/index.html":        "file://ROOT/dist/index.html",
		"localhost/a.html":       "http://localhost/a.html",
		"example.test/a.html":    "https://example.test/a.html",
		"/dashboard":             string(fault.Denied),
		"./a b#.html":            "file://ROOT/a%20b%23.html",
		"FILE://ROOT/a.html?b#c": "file://ROOT/a.html?b#c",
		"file://ROOT/.env":       string(fault.Denied),
		"file://ROOT/%2e%2e/x":   string(fault.Denied),
		"../x":                   string(fault.Denied),
		"file://host/share":      string(fault.InvalidArgument),
		"javascript:1":           "http://javascript:1",
		"JavaScript:alert(1)":    string(fault.InvalidArgument),
		"about:settings":         string(fault.InvalidArgument),
		"http://":                string(fault.InvalidArgument),
		"two words":              string(fault.InvalidArgument),
	} {
		got, err := checkURL(strings.ReplaceAll(address, "ROOT", files.Root), files)
		if err != nil {
			got = string(fault.From(err).Code)
		}
		if want = strings.ReplaceAll(want, "ROOT", files.Root); got != want {
			t.Errorf("%q gave %q, want %q", address, got, want)
		}
	}
}
