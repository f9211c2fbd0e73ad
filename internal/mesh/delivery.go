package mesh

import (
	"slices"

	"session-bridge/internal/filelock"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/trace"
	"session-bridge/internal/wake"
)

// Delivery is a message on its way to a reader. It ends with Delivered or Release, and Requeue may follow either way.
type Delivery struct {
	*mailbox.Message
	// Earlier is this session's own message that this one answers or is about, if there is one.
	Earlier *mailbox.Message `json:"-"`

	// Trusted says that the user has told this session to take work from the sender.
	Trusted bool `json:"trusted,omitempty"`

	// claim is nil for a message that is shown again from history.
	claim  *mailbox.Claim
	holder string
	// orphan is a question whose asker has stopped.
	orphan bool
	// forAgent says that the reader is the model of an agent with our hooks.
	forAgent bool
	// announced says that the reader is only told of the message, which a wake is about to bring.
	announced bool
}

// Delivered records that the reader has the message.
func (d *Delivery) Delivered() {
	if d.claim != nil {
		// If the mark fails, the message stays taken and comes again, flagged.
		trace.Dropped("marking a message as delivered", d.claim.Delivered(d.holder), "message", d.ID)
	}
}

// Release puts back a message of which the reader has seen nothing. A nil Delivery has none.
func (d *Delivery) Release() {
	if d != nil && d.claim != nil {
		d.claim.Release()
	}
}

// Requeue puts back, flagged, a message that the reader may have seen.
func (d *Delivery) Requeue() {
	if d.claim != nil {
		d.claim.Requeue()
	}
}

// claim returns nil if somebody else has the message.
func (me *Member) claim(id string) (*Delivery, error) {
	claim, err := me.box.Claim(id)
	if claim == nil {
		return nil, err
	}
	delivery := me.recall(claim.Message)
	delivery.claim, delivery.holder = claim, me.holder()
	return delivery, nil
}

// claimForCall is claim for a call that blocks, which must not show a model what a hook or a wake has given it.
// awaited says that the message is the answer that the call waits for.
func (me *Member) claimForCall(id string, awaited bool) (*Delivery, error) {
	delivery, err := me.claim(id)
	if delivery == nil || !delivery.forAgent {
		return delivery, err
	}
	verdict := wake.Take
	err = me.update(func(r *record) {
		verdict = r.step(wake.CallFound{ID: id, Question: delivery.Type.Traits().NeedsAnswer, Awaited: awaited}).Verdict
	})
	trace.Dropped("recording a call's message", err, "message", id)
	if verdict == wake.Take {
		return delivery, nil
	}
	if delivery.Release(); verdict == wake.Leave {
		return nil, nil
	}
	delivery.claim, delivery.announced = nil, true
	return delivery, nil
}

// recall makes a Delivery that claims nothing.
func (me *Member) recall(m *mailbox.Message) *Delivery {
	delivery := &Delivery{Message: m, orphan: m.Type.Traits().NeedsAnswer && me.box.SenderGone(m), forAgent: me.forAgent()}
	delivery.Trusted = !m.Metadata.ByOtherAgent && me.mesh.Registry.Trusts(me.Session, m.From)
	// A third session can't make its words look like the answer to our question.
	if earlier := me.box.Sent(m.Concerns()); earlier != nil && earlier.To == m.From {
		delivery.Earlier = earlier
	}
	return delivery
}

// handleControl does what a waiting message asks of bridge itself. It returns true if no reader needs the message.
func (me *Member) handleControl(m *mailbox.Message) bool {
	switch m.Type {
	case mailbox.Response:
		me.box.Acknowledge(m)
	case mailbox.Unanswered:
		// The answer, or a withdrawal, has overtaken the notice.
		if me.box.Outcome(m.Concerns()) != nil || me.box.HasWithdrawn(m.Concerns()) {
			me.consume(m)
			return true
		}
	case mailbox.Ping:
		if ping, _ := me.claim(m.ID); ping != nil {
			if peer, err := me.mesh.Registry.Get(m.From); err == nil && peer.ID != me.ID {
				_ = me.connect(peer)
			}
			ping.Delivered()
		}
		return true
	}
	return false
}

// consume marks a notice that no reader needs, or that a call's error stands for.
func (me *Member) consume(m *mailbox.Message) {
	if notice, _ := me.claim(m.ID); notice != nil {
		notice.Delivered()
	}
}

func (me *Member) handleAllControl() {
	for m := range me.box.Waiting() {
		me.handleControl(m)
	}
}

// reader ranks those who may take a message, first choice first.
type reader int

const (
	asListener reader = iota
	asAsker
	asHook
)

func awaiting(question string) peers.Role { return peers.Role("await/" + question) }

// yields reports whether a better reader is there for the message.
func (me *Member) yields(as reader, m *mailbox.Message) bool {
	var better []string
	if m.Type.Traits().EndsWait && m.Concerns() != "" {
		if me.mesh.Registry.Taken(me.ID, awaiting(m.Concerns())) && me.concludes(m) {
			return true
		}
	}
	if as > asListener {
		better = append(better, string(peers.Listener))
	}
	if as > asAsker && m.Type.Traits().NeedsAnswer {
		better = append(better, string(peers.Asker))
	}
	if len(better) == 0 {
		return false
	}
	held, _ := filelock.Probe(me.mesh.Dir.LockFile(me.ID), better...)
	return slices.Contains(held, true)
}

// concludes reports whether an ask for the question that m concerns would end with m.
func (me *Member) concludes(m *mailbox.Message) bool {
	if outcome := me.box.Outcome(m.Concerns()); outcome != nil {
		return outcome.ID == m.ID
	}
	question := me.box.Sent(m.Concerns())
	return m.Type == mailbox.Unanswered && question != nil && question.To == m.From
}
