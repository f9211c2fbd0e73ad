package mesh

import (
	"context"
	"slices"
	"sync"

	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
)

// MaxAskedAtOnce bounds the peers of one ask.
const MaxAskedAtOnce = 100

// Poll is one question to several peers.
type Poll struct {
	// Responses are in the order asked.
	Responses []Response
	// Incoming is a question that has ended the wait early.
	Incoming *Delivery
}

// Response is one peer's Answer, or the reason why there is none.
type Response struct {
	Peer *peers.Session
	// QuestionID is "" if the question could not be sent.
	QuestionID string
	Answer     *Delivery
	Err        *fault.Error
}

// AskSeveral asks the named peers side by side. With none, it asks the connected ones, else those of this repository.
// A name that leads nowhere fails it before anything is sent.
func (m *Mesh) AskSeveral(ctx context.Context, names []string, draft Draft, options WaitOptions) (Poll, error) {
	if err := CheckText(draft.Text); err != nil {
		return Poll{}, err
	}
	asked, err := m.severalPeers(ctx, names)
	if err != nil {
		return Poll{}, err
	}
	var me *Member
	for _, peer := range asked {
		if me == nil || me.ID == peer.ID {
			if me, err = m.joinFor(ctx, peer, true); err != nil {
				return Poll{}, err
			}
		}
	}
	w := me.newWait(options)
	defer w.release()
	// Each send waits for the disk, which takes many at once in little more than the time of one.
	w.questions = make([]*pending, len(asked))
	var sending sync.WaitGroup
	for i, peer := range asked {
		sending.Go(func() { w.questions[i] = w.ask(peer, draft) })
	}
	sending.Wait()
	if err := w.run(ctx); err != nil {
		return Poll{}, err
	}
	poll := Poll{Incoming: w.incoming}
	for _, q := range w.questions {
		response := Response{Peer: q.peer, Answer: q.answer}
		if q.sent {
			response.QuestionID = q.ID
		}
		if q.answer == nil {
			response.Err = fault.From(q.failure)
		}
		poll.Responses = append(poll.Responses, response)
	}
	return poll, nil
}

func (m *Mesh) severalPeers(ctx context.Context, names []string) (asked []*peers.Session, err error) {
	if len(names) == 0 {
		asked, err = m.defaultPeers(ctx)
	}
	if max(len(names), len(asked)) > MaxAskedAtOnce {
		return nil, fault.New(fault.TooLarge, "one ask goes to at most %d peers", MaxAskedAtOnce).WithHint("Nothing was sent. Name fewer.")
	}
	for _, name := range names {
		peer, err := m.resolve(name)
		if err != nil {
			return nil, fault.From(err).WithHint("Nothing was sent, to any peer. %s", fault.From(err).Hint)
		}
		if !slices.ContainsFunc(asked, func(other *peers.Session) bool { return other.ID == peer.ID }) {
			asked = append(asked, peer)
		}
	}
	return asked, err
}

// defaultPeers returns the connected peers, else the live sessions of this repository.
func (m *Mesh) defaultPeers(ctx context.Context) (found []*peers.Session, err error) {
	me, err := m.own(ctx)
	if err == nil {
		found = slices.DeleteFunc(me.Connections(), func(peer *peers.Session) bool { return !me.mayBeMeant(peer) })
	} else if !fault.Is(err, fault.NotStarted) {
		return nil, err
	}
	if repository := m.Repository(); len(found) == 0 && repository != "" {
		for _, view := range m.Peers(ctx, false) {
			if !view.You && view.Repository == repository && view.State != peers.Away {
				peer, getErr := m.Registry.Get(view.SessionID)
				if getErr == nil {
					found = append(found, peer)
				}
			}
		}
	}
	if len(found) == 0 {
		return nil, m.withLivePeers(fault.New(fault.NotFound, "no peer is connected, and no other session works in this repository").
			WithHint("Nothing was sent. Name the peers to ask."))
	}
	return found, nil
}
