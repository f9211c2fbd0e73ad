package wire

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
)

// Session addresses a page, a frame in another process, a worker or, without an ID, the browser.
type Session struct {
	Conn *Conn
	ID   target.SessionID
}

// Send queues a command without waiting for it.
func Send[P, R any](s Session, command cdp.Command[P, R], params P) *Reply {
	return s.Conn.Send(s.ID, command.Method, params)
}

// Call sends a command and waits for its result.
func Call[P, R any](ctx context.Context, s Session, command cdp.Command[P, R], params P) (result R, err error) {
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	err = Send(s, command, params).Wait(ctx, &result)
	return result, err
}

// WaitAll waits for commands that were sent together, and returns the first failure.
func WaitAll(ctx context.Context, replies ...*Reply) error {
	for _, reply := range replies {
		if err := reply.Wait(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// On calls handle if the event is of that kind.
func On[E any](event Event, kind cdp.Event[E], handle func(E)) {
	if event.Method != kind.Method {
		return
	}
	var params E
	if Decode(event.Params, &params) == nil {
		handle(params)
	}
}
