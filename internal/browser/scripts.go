package browser

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpio "github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/network"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/statedir"
)

// scriptTimeout is how long a page may take to hand over a script.
const scriptTimeout = 4 * time.Second

// pageAt is the sources.Page of one Origin.
type pageAt struct {
	*mapper
	origin capture.Origin
	// session and tab are nil once they have gone.
	session *session
	tab     *tab
}

func (m *mapper) page(from capture.Origin) pageAt {
	p := pageAt{mapper: m, origin: from}
	if m.b.locked(func() { p.session = m.b.sessions[from.Session] }); p.session != nil {
		p.tab = p.session.tab
	}
	return p
}

func (p pageAt) request(script string) (capture.Loaded, bool) {
	tab := ""
	if p.tab != nil {
		tab = p.tab.id
	}
	return p.b.Network.Script(tab, script, p.origin.Requests)
}

// Version implements sources.Page.
func (p pageAt) Version(script string) string {
	if loaded, ok := p.request(script); ok {
		return loaded.ID
	} else if id := p.origin.Scripts[script]; id != "" {
		return fmt.Sprint(p.origin.Session, " ", id, " ", script)
	}
	return fmt.Sprint(p.origin.Session, " ", p.origin.Time.UnixNano(), " ", script)
}

// Script implements sources.Page. The response that brought a script is the cheapest place to find it, and
// outlasts its page. The debugger is asked only for one that was evaluated, cached or loaded before we attached.
func (p pageAt) Script(ctx context.Context, script string) (source, mapURL string, err error) {
	loaded, requested := p.request(script)
	blocked, left := p.stalled, false
	if p.tab != nil {
		p.b.locked(func() {
			blocked, left = blocked || p.tab.dialog != nil || p.tab.crashed, p.tab.documentSince.After(p.origin.Time)
		})
	}
	switch {
	case loaded.Type == "document", !p.b.mayShow(script):
		return "", "", sources.ErrInline
	case p.session == nil:
		return "", "", errPageLeft
	case blocked:
		return "", "", sources.ErrBlocked
	}
	ctx, cancel := context.WithTimeoutCause(ctx, scriptTimeout, sources.ErrBlocked)
	defer cancel()
	defer func() { p.stalled = p.stalled || errors.Is(err, sources.ErrBlocked) }()
	if requested {
		if body, err := loaded.Body(ctx, p.b.conn); len(body) > 0 || ctx.Err() != nil {
			return string(body), loaded.MapURL, err
		}
	}
	if left {
		return "", "", errPageLeft
	}
	source, err = p.askDebugger(ctx, script)
	return source, loaded.MapURL, err
}

var errPageLeft = errors.New("its page has gone")

// Fetch implements sources.Page. The browser makes the request for the page, with its cookies and its proxy.
func (p pageAt) Fetch(ctx context.Context, script, address string) ([]byte, error) {
	link, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	document := ""
	if p.tab != nil {
		p.b.locked(func() { document = p.tab.url })
	}
	// An evaluated script can give itself any URL, so its origin is trusted only if it was requested.
	_, requested := p.request(script)
	if !sameOrigin(link, document) && (!requested || !sameOrigin(link, script)) {
		return nil, errors.New("it is on another origin than the page and the script")
	} else if link.Scheme == "file" {
		return p.readFile(link.Path)
	}
	params := network.LoadNetworkResourceParams{
		URL: address, Options: &network.LoadNetworkResourceOptions{DisableCache: true, IncludeCredentials: true},
	}
	if p.session.hasFrames {
		params.FrameID = cdp.FrameID(p.session.target)
	}
	result, err := wire.Call(ctx, p.session.Session, network.LoadNetworkResource, params)
	if err != nil {
		return nil, err
	}
	switch loaded := result.Resource; {
	case loaded.HTTPStatusCode >= 400:
		return nil, errors.New("HTTP " + strconv.Itoa(int(loaded.HTTPStatusCode)))
	case !loaded.Success:
		return nil, errors.New(loaded.NetErrorName)
	}
	limit := sources.MaxBytes
	for name, value := range result.Resource.Headers {
		if size, _ := strconv.Atoi(fmt.Sprint(value)); strings.EqualFold(name, "content-length") && size > limit {
			limit = -1
		}
	}
	data, err := readStream(ctx, p.session.Session, result.Resource.Stream, limit)
	if errors.Is(err, errStreamTooLong) {
		err = sources.ErrTooLarge
	}
	return data, err
}

func (p pageAt) readFile(path string) ([]byte, error) {
	resolved, err := p.files.Resolve(path)
	if err != nil {
		return nil, errors.New("it is outside the workspace or secret")
	}
	return statedir.ReadFile(resolved, sources.MaxBytes)
}

func sameOrigin(a *url.URL, address string) bool {
	b, err := url.Parse(address)
	return err == nil && a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

var errStreamTooLong = errors.New("the stream is too long")

// readStream reads up to limit bytes of what the browser holds under a handle, and closes it.
func readStream(ctx context.Context, s wire.Session, handle cdpio.StreamHandle, limit int) ([]byte, error) {
	defer wire.Send(s, cdpio.Close, cdpio.CloseParams{Handle: handle})
	var all bytes.Buffer
	for all.Len() <= limit {
		part, err := wire.Call(ctx, s, cdpio.Read, cdpio.ReadParams{Handle: handle, Size: 4 << 20})
		if all.Write(part.Data); err != nil || (part.EOF && all.Len() <= limit) {
			return all.Bytes(), err
		}
	}
	return nil, errStreamTooLong
}
