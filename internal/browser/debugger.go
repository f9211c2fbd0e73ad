package browser

import (
	"context"
	"time"

	"session-bridge/internal/fault"
)

const debuggerPauseTimeout = 10 * time.Second

// Debugger is an editor that can debug pages.
type Debugger interface {
	// Present reports whether it is open now.
	Present(ctx context.Context) bool
	// Attach has its breakpoints work in the browser at a debugging port, which is
	// "" if there is none. It returns a sentence for the caller, or "".
	Attach(ctx context.Context, endpoint string) string
	// Passing reports whether a pause in the browser at that address is temporary:
	// the editor debugs it but shows no stop, so it will resume the page by itself.
	Passing(ctx context.Context, address string) bool
	// Find returns the address of a browser that it debugs, or of just one of its pages.
	Find(ctx context.Context) (address string, onePage bool, err error)
}

// Launched reports whether a browser that the Manager launched is open, and gives its debugging port, if any.
func (m *Manager) Launched() (endpoint string, launched bool) {
	b, err := m.Use(false)
	if err != nil || b.process == nil {
		return "", false
	}
	return b.about.Endpoint, true
}

// checkRunning is checkPaused, but waits through the pauses in which the editor's debugger only reads a source map.
func (o *op) checkRunning(ctx context.Context) error {
	for deadline := time.Now().Add(debuggerPauseTimeout); ; time.Sleep(50 * time.Millisecond) {
		err := o.checkPaused(ctx)
		if !fault.Is(err, PagePaused) || time.Now().After(deadline) || !o.b.options.Debugger.Passing(ctx, o.b.about.Endpoint) {
			return err
		}
	}
}
