package browser

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/workspace"
)

// mappingTimeout is how long one result may spend on source maps.
const mappingTimeout = 10 * time.Second

// A mapper finds the source positions of one result. It does nothing until it is asked for one.
type mapper struct {
	b      *Browser
	ctx    context.Context
	cancel context.CancelFunc
	files  workspace.Workspace
	view   *sources.View
	lists  map[*session]*scriptList
	// stalled is set once the page has failed to answer, so that the result does not wait for it again.
	stalled bool
}

// newMapper returns a mapper that must be closed.
func (b *Browser) newMapper(ctx context.Context) *mapper {
	m := &mapper{b: b, lists: map[*session]*scriptList{}}
	m.ctx, m.cancel = context.WithTimeoutCause(ctx, mappingTimeout, errors.New("time ran out"))
	return m
}

func (m *mapper) sources() *sources.View {
	if m.view == nil {
		m.files = m.b.options.Workspace(m.ctx)
		m.view = m.b.maps.View(m.ctx, m.files)
	}
	return m.view
}

// Stack implements capture.Mapper.
func (m *mapper) Stack(from capture.Origin, text string) string {
	return m.sources().Stack(m.page(from), text)
}

// Caller implements capture.Mapper.
func (m *mapper) Caller(from capture.Origin) *sources.Position {
	return m.sources().Caller(m.page(from), from.Stack)
}

func (m *mapper) close() {
	m.cancel()
	for _, list := range m.lists {
		wire.Send(m.b.root(), target.DetachFromTarget, target.DetachFromTargetParams{SessionID: list.ID})
	}
}

// Messages returns a page of the console, with source positions.
func (b *Browser) Messages(ctx context.Context, query capture.ConsoleQuery) (capture.Messages, error) {
	m := b.newMapper(ctx)
	defer m.close()
	return b.Console.Read(query, m)
}

// Expand returns the message with that cursor, with the objects that it logged written out.
func (b *Browser) Expand(ctx context.Context, cursor int) (capture.Messages, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, mappingTimeout,
		fault.New(fault.Timeout, "the page does not answer").WithHint("browser_tabs shows whether a dialog blocks it."))
	defer cancel()
	m := b.newMapper(ctx)
	defer m.close()
	return b.Console.Expand(ctx, b.conn, cursor, m)
}

// Request returns one request with its headers, and the page of each body that starts at offset.
func (b *Browser) Request(ctx context.Context, id string, offset int) (capture.Detail, error) {
	detail, err := b.Network.Find(id)
	if err == nil && b.mayShow(detail.URL) {
		m := b.newMapper(ctx)
		defer m.close()
		detail.FetchBodies(ctx, b.conn, offset)
		detail.FindInitiator(m)
	}
	return detail, err
}
