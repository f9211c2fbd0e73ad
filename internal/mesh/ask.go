package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
)

// Codes of an ask that ends without an answer.
const (
	// Unanswered means that the peer has ended its turn without replying. The question stands.
	Unanswered fault.Code = "unanswered"
	// PeerFailed means that the peer's --exec command failed.
	PeerFailed fault.Code = "peer_failed"
	// PeerBlocked means that the peer is waiting for its user. The question stands.
	PeerBlocked fault.Code = "peer_blocked"
	// PeerAsleep means that the peer is idle, and its agent can't be woken. The question stands.
	PeerAsleep fault.Code = "peer_asleep"
	// Undeliverable means that the question has come back.
	Undeliverable fault.Code = "undeliverable"
	// WasWithdrawn means that this session has taken the question back.
	WasWithdrawn fault.Code = "withdrawn"
	// Interrupted means that a question has come in, and must be answered first. The session's own stands.
	Interrupted fault.Code = "interrupted"
)

// BlockedTimeout is how long a peer's user is given to answer a dialog, under WaitOptions.UnlessBlocked.
const BlockedTimeout = 10 * time.Second

// WaitOptions say how to wait for an answer.
type WaitOptions struct {
	// Timeout is 0 for no limit.
	Timeout time.Duration
	// Undisturbed leaves incoming questions to other readers, as a subagent must.
	Undisturbed bool
	// UnlessBlocked ends the wait once the peer has been blocked for BlockedTimeout.
	UnlessBlocked bool
	// Progress, if set, hears what is being waited for whenever that changes.
	Progress func(string)
}

// Exchange is how a wait ended well: with the Answer, or early with an Incoming question.
type Exchange struct {
	Question *mailbox.Message
	Answer   *Delivery
	Incoming *Delivery
}

// Ask sends a question and waits. With "" for the peer, it takes the only one that could be meant.
func (m *Mesh) Ask(ctx context.Context, idOrName string, draft Draft, options WaitOptions) (Exchange, error) {
	if err := CheckText(draft.Text); err != nil {
		return Exchange{}, err
	}
	peer, err := m.Target(ctx, idOrName)
	if err != nil {
		return Exchange{}, err
	}
	me, err := m.joinFor(ctx, peer, true)
	if err != nil {
		return Exchange{}, err
	}
	w := me.newWait(options)
	defer w.release()
	w.justJoined = true
	return w.runOne(ctx, w.ask(peer, draft))
}

// Wait goes on waiting for the answer to a question that this session has sent.
func (me *Member) Wait(ctx context.Context, id string, options WaitOptions) (Exchange, error) {
	question := me.box.Sent(id)
	if question == nil && me.box.Received(id) == nil {
		return Exchange{}, noSuchMessage(id)
	} else if question == nil || !question.Type.Traits().NeedsAnswer {
		return Exchange{}, fault.New(fault.InvalidArgument, "%s is not a question that this session asked", id).WithHint("`bridge status %s` (mesh_status) tells its state.", id)
	}
	me.mesh.Registry.MarkUsed(me.ID)
	w := me.newWait(options)
	defer w.release()
	if err := w.reserve(id); err != nil {
		return Exchange{}, err
	}
	return w.runOne(ctx, &pending{Message: question, peer: me.mesh.recipientOf(question), sent: true})
}

// recipientOf also names a program that has an inbox and no manifest.
func (m *Mesh) recipientOf(message *mailbox.Message) *peers.Session {
	return cmp.Or(m.Registry.Recall(message.To), &peers.Session{ID: message.To, Name: message.To, Kind: peers.Foreign})
}

// ask sends a question, once it has reserved the answer for this wait.
func (w *waiting) ask(peer *peers.Session, draft Draft) *pending {
	q := &pending{peer: peer, fresh: true}
	q.failure = func() (err error) {
		if peer.Stopped() {
			return hasStopped(peer)
		} else if err := w.mesh.Registry.Invite(w.ID, peer, peers.ByAsking); err != nil {
			return err
		} else if q.Message, err = w.compose(peer, mailbox.Query, draft); err != nil {
			return err
		} else if err := w.reserve(q.ID); err != nil {
			return err
		}
		return w.post(peer, q.Message)
	}()
	q.sent = q.failure == nil
	return q
}

// runOne waits for a single question, whose failure is that of the call.
func (w *waiting) runOne(ctx context.Context, q *pending) (Exchange, error) {
	if !q.sent {
		return Exchange{}, q.failure
	}
	w.questions = []*pending{q}
	err := w.run(ctx)
	if err == nil && (q.answer != nil || w.incoming != nil) {
		return Exchange{Question: q.Message, Answer: q.answer, Incoming: w.incoming}, nil
	} else if errors.Is(err, context.Canceled) {
		err = fault.New(fault.Cancelled, "stopped waiting for %s", q.peer.Name).WithHint("%s", stillOpenHint(q.Message))
	}
	return Exchange{}, fault.From(cmp.Or(err, q.failure)).With("messageId", q.ID)
}

func stillOpenHint(question *mailbox.Message) string {
	return fmt.Sprintf("The question stands, and a late answer is kept. Don't ask again: `bridge wait %s` (mesh_wait) goes on waiting.", question.ID)
}

func (m *Mesh) forkHint(peer *peers.Session) string {
	_, forks := peer.Kind.Agent().(agent.TranscriptReader)
	if !forks || peer.Conversation() == "" || len(m.SharedWith(m.Repository(), peer)) == 0 {
		return ""
	}
	return " Or `bridge ask --fork` (claude_consult) answers now from a copy of its conversation, which spends tokens."
}
