package browser

import "context"

// Debugger is an editor that can debug pages.
type Debugger interface {
	// Present reports whether it is open now.
	Present(ctx context.Context) bool
	// Attach has its breakpoints work in the browser at a debugging port, which is
	// "" if there is none. It returns a sentence for the caller, or "".
	Attach(ctx context.Context, endpoint string) string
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
