package browser

import (
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/workspace"
)

// checkURL completes an address as a person would mean it, and refuses what a
// write tool must not open: scripts, the browser's own pages, and files that the path rules refuse.
func checkURL(address string, files workspace.Workspace) (string, error) {
	address = strings.TrimSpace(address)
	if address == "about:blank" || strings.HasPrefix(address, "data:") {
		return address, nil
	}
	if info, err := os.Stat(files.Abs(address)); (err == nil && info.Mode().IsRegular()) ||
		strings.HasPrefix(address, "/") || strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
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
	if _, err := netip.ParseAddr(name); err == nil || port != "" || name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return "http://" + address
	}
	return "https://" + address
}
