package browser

import (
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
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

func isFile(address string) bool { return strings.HasPrefix(address, "file:") }

// internalURL reports whether a target belongs to the browser's own tools.
func internalURL(address string) bool {
	return strings.HasPrefix(address, "devtools:") || strings.HasPrefix(address, "chrome-extension:")
}

// mayShow applies the path rules to a URL that the browser has reported.
func (b *Browser) mayShow(address string) bool {
	if address = strings.TrimPrefix(address, "view-source:"); !isFile(address) {
		return true
	}
	parsed, err := url.Parse(address)
	return err == nil && b.options.Workspace().Allows(parsed.Path)
}

func forbiddenFile(address string) error {
	return fault.New(fault.Denied, "the tab shows %s, which is outside the workspace or secret", capture.ShortURL(address)).
		WithHint("Go to another page with browser_navigate.")
}

// guardFiles has vetFile asked about every file from now on: a local page can
// link to, embed or run any other. In an attached browser it covers only this
// tab, since the rest are its user's.
func (o *op) guardFiles() error {
	scope := o.b.root()
	if o.b.process == nil {
		scope = o.tab.main.Session
	}
	return wire.Send(scope, fetch.Enable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{{URLPattern: "file://*"}}}).Wait(o.ctx, nil)
}

func (b *Browser) vetFile(id target.SessionID, e fetch.EventRequestPaused) {
	switch s := (wire.Session{Conn: b.conn, ID: id}); {
	case !isFile(e.Request.URL): // It was intercepted through cdp_send.
	case b.mayShow(e.Request.URL):
		wire.Send(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
	default:
		wire.Send(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: "AccessDenied"})
		b.notes.Add("Refused " + capture.ShortURL(e.Request.URL) + ", which is outside the workspace or secret.")
	}
}
