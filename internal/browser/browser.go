package browser

import (
	"context"
	"sync"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/chrome"
	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/events"
)

// Browser is one running browser.
type Browser struct {
	Console *capture.Console
	Network *capture.Network

	options Options
	conn    *wire.Conn
	process *chrome.Process // nil if attached
	about   Opened
	maps    sources.Cache
	// actionLock allows one action at a time, and screenshotLock one screenshot, which may resize the page.
	actionLock, screenshotLock mutex
	// layoutLock keeps a screenshot that scrolls or resizes the page apart from an action, whose input would miss.
	// It is taken after either of those locks.
	layoutLock mutex
	// profileLock allows one recording, as the browser does.
	profileLock mutex

	// mu guards what follows, and the fields of tabs and sessions.
	mu       sync.Mutex
	changed  chan struct{}
	sessions map[target.SessionID]*session
	tabs     []*tab
	current  *tab
	// The counters only go up, so that no name is ever given twice.
	tabCount, opCount, navigationCount int
	refs                               refTable
	notes                              *events.Ring[string]
	downloads                          map[string]string
	downloadCount                      int
	patterns                           []string
	scriptLists                        map[target.SessionID]*scriptList
	interceptions                      map[target.SessionID]interception
	// profiling is set while a trace is recorded.
	profiling bool
}

func (m *Manager) newBrowser(transport wire.Transport, process *chrome.Process, about Opened) *Browser {
	requests := capture.NewNetwork()
	b := &Browser{
		Console: capture.NewConsole(requests), Network: requests,
		options: m.options, conn: wire.NewConn(transport), process: process, about: about,
		actionLock: newMutex(), screenshotLock: newMutex(), layoutLock: newMutex(), profileLock: newMutex(),
		sessions: map[target.SessionID]*session{}, interceptions: map[target.SessionID]interception{},
		notes: events.NewRing[string](10), downloads: map[string]string{},
		refs: refTable{last: m.lastRef}, scriptLists: map[target.SessionID]*scriptList{},
	}
	go b.conn.Serve(b.observe)
	return b
}

func (b *Browser) root() wire.Session { return wire.Session{Conn: b.conn} }

// attachToPages attaches to every page, present and future.
func (b *Browser) attachToPages(ctx context.Context) error {
	version, err := wire.Call(ctx, b.root(), cdpbrowser.GetVersion, cdp.Empty{})
	if err != nil {
		return err
	}
	b.about.Product = version.Product
	wire.Send(b.root(), target.SetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true})
	if err := autoAttach(b.root()).Wait(ctx, nil); err != nil || b.process == nil {
		return err
	}
	wire.Send(b.root(), cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: b.options.State.Browser("downloads"), EventsEnabled: new(true),
	})
	b.locked(func() { b.intercept(b.root()) })
	err = b.await(ctx, func() bool { return b.current != nil })
	b.about.Endpoint = b.process.Endpoint()
	return err
}

func (b *Browser) ended() bool {
	select {
	case <-b.conn.Done():
		return true
	default:
		return false
	}
}

// locked runs f under the lock.
func (b *Browser) locked(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
}

// nextChange returns a channel that the next event closes. The caller holds the lock.
func (b *Browser) nextChange() <-chan struct{} {
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

// await tests a condition under the lock, now and after every event, until it holds.
func (b *Browser) await(ctx context.Context, holds func() bool) error {
	for {
		b.mu.Lock()
		done, changed := holds(), b.nextChange()
		b.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-b.conn.Done():
			return wire.ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// A mutex is a lock whose wait ends with a context.
type mutex chan struct{}

func newMutex() mutex { return make(mutex, 1) }

func (m mutex) lock(ctx context.Context) error {
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (m mutex) unlock() { <-m }
