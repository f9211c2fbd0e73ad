package relay

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/fault"
)

// Past these limits on held letters, the relay disconnects and tries again, and all mail waits.
const (
	MaxHeldLetters = 10_000
	MaxHeldBytes   = 64 << 20
)

// lane is the mail from one session of another host to one session here. Order holds within a lane.
type lane struct{ host, from, to string }

// undelivered is the failure of one letter, which need not hold up other lanes.
type undelivered struct {
	lane lane
	// cause is nil for a letter that only waits behind another.
	cause error
}

func (u *undelivered) Error() string { return fmt.Sprint("a letter can't be delivered: ", u.cause) }

// heldLetters are those that could not be written yet, each lane's in order. They are not
// acknowledged, so the server still has them if this process dies.
type heldLetters struct {
	lanes        map[lane][]jetstream.Msg
	count, bytes int
}

// waitsBehind reports whether an earlier letter of the lane is held.
func (h *heldLetters) waitsBehind(l lane, msg jetstream.Msg) bool {
	return len(h.lanes[l]) > 0 && h.lanes[l][0] != msg
}

// from reports whether a letter of that session is held.
func (h *heldLetters) from(host, id string) bool {
	for l := range h.lanes {
		if l.host == host && l.from == id {
			return true
		}
	}
	return false
}

func (in *inbound) hold(msg jetstream.Msg, failure *undelivered) error {
	held := &in.held
	held.lanes[failure.lane] = append(held.lanes[failure.lane], msg)
	if held.count, held.bytes = held.count+1, held.bytes+len(msg.Data()); held.count > MaxHeldLetters || held.bytes > MaxHeldBytes {
		return fault.New(fault.Failed, "too many letters can't be delivered").WithHint("The relay's log names the first failure.")
	}
	if failure.cause != nil {
		in.noteHeld("for the session "+failure.lane.to, failure.cause)
	}
	return nil
}

// retryHeld delivers each lane's letters, up to the first that still fails.
func (in *inbound) retryHeld(ctx context.Context) error {
	held := &in.held
	for l, letters := range held.lanes {
		for len(letters) > 0 {
			err := in.handle(ctx, letters[0])
			if _, still := errors.AsType[*undelivered](err); still {
				break
			} else if err != nil {
				return err
			}
			held.count, held.bytes = held.count-1, held.bytes-len(letters[0].Data())
			letters = letters[1:]
			held.lanes[l] = letters
		}
		if len(letters) == 0 {
			delete(held.lanes, l)
			if !held.to(l.to) {
				in.noteHeld("for the session "+l.to, nil)
			}
		}
	}
	return nil
}

func (h *heldLetters) to(id string) bool {
	for l := range h.lanes {
		if l.to == id {
			return true
		}
	}
	return false
}

// noteHeld tells the log and `bridge doctor` why some mail is held up, or with nil that it no longer is.
func (l *link) noteHeld(which string, cause error) {
	switch changed := l.status.holds(which, cause); {
	case changed && cause != nil:
		l.report("held", "Mail %s is held up, and other mail goes on: %v.", which, cause)
	case changed:
		l.report("released", "Mail %s is no longer held up.", which)
	}
}
