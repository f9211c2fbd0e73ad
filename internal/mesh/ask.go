package mesh

import (
	"context"
	"errors"
	"fmt"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
)

// Codes of an ask that ends without an answer.
const (
	// Unanswered means that the peer has ended its turn without replying. The question stands.
	Unanswered fault.Code = "unanswered"
	// PeerFailed means that the peer's --exec command failed.
	PeerFailed fault.Code = "peer_failed"
	// PeerBlocked means that the peer is waiting for its user. The question stands.
	PeerBlocked fault.Code = "peer_blocked"
	// Undeliverable means that the question has come back.
	Undeliverable fault.Code = "undeliverable"
)

// BlockedPatience is how long a peer's user is given to answer a dialog, under WaitOptions.UnlessBlocked.
const BlockedPatience = 10 * time.Second

// WaitOptions say how to wait for an answer.
type WaitOptions struct {
	// Timeout is 0 for no limit.
	Timeout time.Duration
	// Undisturbed leaves incoming questions to other readers, as a subagent must.
	Undisturbed bool
	// UnlessBlocked ends the wait once the peer has been blocked for BlockedPatience.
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
func (m *Mesh) Ask(ctx context.Context, idOrName, content string, options WaitOptions) (Exchange, error) {
	if err := CheckText(content); err != nil {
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
	if err := m.Registry.Invite(me.ID, peer, peers.ByAsking); err != nil {
		return Exchange{}, err
	}
	question := me.box.Compose(peer.ID, mailbox.Query, content)
	return me.wait(ctx, question, peer, options, func() error { return me.post(peer, question) })
}

// Wait goes on waiting for the answer to a question that this session has sent.
func (me *Member) Wait(ctx context.Context, id string, options WaitOptions) (Exchange, error) {
	question := me.box.Sent(id)
	if question == nil && me.box.Received(id) == nil {
		return Exchange{}, noSuchMessage(id)
	} else if question == nil || !question.Type.Traits().NeedsAnswer {
		return Exchange{}, fault.New(fault.InvalidArgument, "%s is not a question that this session asked", id).WithHint("`bridge status %s` (mesh_status) tells its state.", id)
	}
	peer := me.mesh.Registry.Recall(question.To)
	if peer == nil {
		peer = &peers.Session{ID: question.To, Name: question.To, Kind: peers.Foreign}
	}
	me.mesh.Registry.MarkUsed(me.ID)
	return me.wait(ctx, question, peer, options, func() error { return nil })
}

// wait calls send once it has reserved the answer for itself.
func (me *Member) wait(ctx context.Context, question *mailbox.Message, peer *peers.Session, options WaitOptions, send func() error) (Exchange, error) {
	roles := []peers.Role{awaiting(question.ID)}
	if !options.Undisturbed {
		roles = append(roles, peers.Asker)
	}
	release, err := me.take(roles...)
	if err != nil {
		return Exchange{}, err
	}
	defer release()
	if err := send(); err != nil {
		return Exchange{}, err
	}
	if options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Timeout)
		defer cancel()
	}
	w := &waiting{Member: me, WaitOptions: options, Exchange: Exchange{Question: question}, peer: peer}
	err = me.mesh.await(ctx, true, func(round bool) (progress, error) { return w.look(ctx, round) }, me.box.Inbox())
	switch {
	case err == nil:
		return w.Exchange, nil
	case errors.Is(err, context.DeadlineExceeded):
		err = fault.New(fault.Timeout, "no answer from %s within %s: %s", peer.Name, text.Duration(options.Timeout), w.situation(context.WithoutCancel(ctx))).
			WithHint("%s%s%s", stands(question), me.mesh.forkHint(w.peer), me.mesh.remoteHint(w.peer))
	case errors.Is(err, context.Canceled):
		err = fault.New(fault.Cancelled, "stopped waiting for %s", peer.Name).WithHint("%s", stands(question))
	}
	return Exchange{}, fault.From(err).With("messageId", question.ID)
}

func stands(question *mailbox.Message) string {
	return fmt.Sprintf("The question stands, and a late answer is kept. Don't ask again: `bridge wait %s` (mesh_wait) goes on waiting.", question.ID)
}

func (m *Mesh) forkHint(peer *peers.Session) string {
	if peer.Conversation() == "" || len(m.SharedWith(m.Repository(), peer)) == 0 {
		return ""
	}
	return " Or `bridge ask --fork` (claude_consult) answers now from a copy of its conversation, which spends tokens."
}
