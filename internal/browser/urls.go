package browser

import (
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/loopback"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// checkURL completes an address as a person would mean it, and refuses what a
// write tool must not open: scripts, the browser's own pages, and files that the path rules refuse.
func checkURL(address string, files workspace.Workspace) (string, error) {
	address = strings.TrimSpace(address)
	if address == "about:blank" || strings.HasPrefix(address, "data:") {
		return address, nil
	}
	if isPath(address, files) {
		if _, err := files.Resolve(address); err != nil && strings.HasPrefix(address, "/") {
			return "", fault.From(err).WithHint("That was taken as a file. For a page of a server, give the host too, as in http://localhost:3000%s.", text.Excerpt(address, 200))
		}
		address = (&url.URL{Scheme: "file", Path: files.Abs(address)}).String()
	}
	full := withScheme(address)
	// A browser takes a stray percent sign, which Go's parser refuses.
	if web, err := url.Parse(strings.ReplaceAll(full, "%", "")); err == nil && (web.Scheme == "http" || web.Scheme == "https") && web.Host != "" {
		return full, nil
	}
	if parsed, err := url.Parse(full); err == nil && parsed.Scheme == "file" && (parsed.Host == "" || parsed.Host == "localhost") {
		path, err := files.Resolve(parsed.Path + parsed.Opaque)
		return (&url.URL{Scheme: "file", Path: path, RawQuery: parsed.RawQuery, Fragment: parsed.Fragment}).String(), err
	}
	return "", fault.New(fault.InvalidArgument, "%.200q is not an address that can be opened", address).
		WithHint("Give an http, https, file or data URL, or the path of a file in the workspace.")
}

// isPath tells a file's path from a bare host. A mistyped page must not be looked up as a host.
func isPath(address string, files workspace.Workspace) bool {
	if info, err := os.Stat(files.Abs(address)); err == nil && info.Mode().IsRegular() {
		return true
	}
	first, _, _ := strings.Cut(address, "/")
	page := strings.HasSuffix(address, ".html") && (first == address || !strings.Contains(first, "."))
	return (page && !strings.Contains(first, ":") && !loopback.Is(first)) || strings.HasPrefix(address, "/") || first == "." || first == ".."
}

// withScheme adds one to a bare host: http for this machine, an IP address or a port, else https.
func withScheme(address string) string {
	host := address[:strings.IndexAny(address+"/", "/?#")]
	name, port, err := net.SplitHostPort(host)
	if err == nil {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return address
		}
	} else if name = host; strings.Contains(host, ":") {
		return address
	}
	if _, err := netip.ParseAddr(name); err == nil || port != "" || loopback.Is(name) || strings.HasSuffix(name, ".localhost") {
		return "http://" + address
	}
	return "https://" + address
}
