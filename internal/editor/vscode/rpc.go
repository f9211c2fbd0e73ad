package vscode

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
)

// checkEvery is how often a long wait makes sure that the window is not stuck.
const checkEvery = 500 * time.Millisecond

func newWindow(found record, conn net.Conn) *Window {
	w := &Window{record: found, socket: conn, loadPerCore: loadPerCore}
	w.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewPlainObjectStream(conn), notices{w}, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	return w
}

// notices passes the extension's notifications on.
type notices struct{ window *Window }

func (n notices) Handle(_ context.Context, _ *jsonrpc2.Conn, notice *jsonrpc2.Request) {
	if listen := n.window.listener.Load(); listen != nil && notice.Params != nil {
		(*listen)(notice.Method, *notice.Params)
	}
}

// OnNotice has listen called, in order, for what handlers in the extension send with caller.notify.
func (w *Window) OnNotice(listen func(method string, params json.RawMessage)) {
	w.listener.Store(&listen)
}

// Call runs one of the extension's methods, for as long as the window shows
// signs of life. A Fault thrown there is a *fault.Error here, and any other
// exception an *lsp.Error. The result may be nil. It is safe for concurrent use.
func (w *Window) Call(ctx context.Context, method string, params, result any) error {
	watched, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	watchdog := time.AfterFunc(checkEvery, func() {
		for watched.Err() == nil {
			silence, err := w.Silence(watched, checkEvery)
			if err != nil || silence >= StuckAfter {
				giveUp(w.busy())
			}
			select {
			case <-watched.Done():
			case <-time.After(checkEvery):
			}
		}
	})
	defer watchdog.Stop()
	err := w.send(watched, method, params, result)
	if err != nil && watched.Err() != nil {
		return context.Cause(watched)
	}
	return err
}

func (w *Window) send(ctx context.Context, method string, params, result any) error {
	if w.record.Protocol != Protocol {
		return w.outdated()
	} else if w.stalled {
		return w.busy()
	}
	var raw json.RawMessage
	_ = w.socket.SetWriteDeadline(time.Now().Add(w.timeout()))
	err := w.conn.Call(ctx, method, params, &raw)
	refusal, refused := errors.AsType[*jsonrpc2.Error](err)
	switch {
	case err == nil && result != nil:
		return json.Unmarshal(raw, result)
	case err == nil, ctx.Err() != nil:
		return err
	case !refused:
		return fault.New(fault.NoEditor, "%s has closed the connection", w.record.Name).WithHint("If its window was reloading, try again.")
	case refusal.Code == jsonrpc2.CodeMethodNotFound:
		return w.outdated()
	}
	if coded := new(fault.Error); refusal.Data != nil && json.Unmarshal(*refusal.Data, coded) == nil {
		return coded
	}
	return &lsp.Error{Code: int(refusal.Code), Message: refusal.Message}
}

func (w *Window) busy() error {
	return fault.New(fault.EditorBusy, "the window of %s does not answer", w.record.Name).WithHint("Try again. If it has crashed, ask the user to reload it.")
}

func (w *Window) outdated() error {
	return fault.New(fault.Unsupported, "the extension in %s (%s) does not match this bridge", w.record.Name, w.record.Version).
		WithHint("Run `bridge install`, and reload the window.")
}
