package mesh

import (
	"context"
	"errors"
	"slices"
	"time"

	"session-bridge/internal/filelock"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/watch"
)

// Delivery is a message on its way to a reader. It ends with Delivered or Release, and Requeue may follow either way.
type Delivery struct {
	*mailbox.Message
	// Earlier is this session's own message that this one answers or is about, if there is one.
	Earlier *mailbox.Message `json:"-"`

	// claim is nil for a message that is shown again from history.
	claim  *mailbox.Claim
	holder string
	// orphan is a question whose asker has stopped.
	orphan bool
}

// Delivered records that the reader has the message.
func (d *Delivery) Delivered() {
	if d.claim != nil {
		// If the mark fails, the message stays taken and comes again, flagged.
		_ = d.claim.Delivered(d.holder)
	}
}

// Release puts back a message of which the reader has seen nothing.
func (d *Delivery) Release() {
	if d.claim != nil {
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

// recall makes a Delivery that claims nothing.
func (me *Member) recall(m *mailbox.Message) *Delivery {
	delivery := &Delivery{Message: m, orphan: m.Type == mailbox.Query && me.box.SenderGone(m)}
	// A third session can't make its words look like the answer to our question.
	if earlier := me.box.Sent(m.Concerns()); earlier != nil && earlier.To == m.From {
		delivery.Earlier = earlier
	}
	return delivery
}

// handleControl does what a waiting message calls for without any reader. It reports whether that was all there is to it.
func (me *Member) handleControl(m *mailbox.Message) bool {
	switch m.Type {
	case mailbox.Response:
		me.box.Acknowledge(m)
	case mailbox.Unanswered:
		// The answer has overtaken the notice.
		if me.box.Outcome(m.Concerns()) != nil {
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
	if as > asAsker && m.Type == mailbox.Query {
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

// progress is what one look at the inbox came to.
type progress int

const (
	// nothing will change without a file event or the next round.
	nothing progress = iota
	// soon is for a message that was left to somebody else, who may yet go away without it.
	soon
	done
)

const (
	// roundEvery is the pace of the checks that no file event announces, such as a peer's death.
	roundEvery = 250 * time.Millisecond
	soonAfter  = 25 * time.Millisecond
	// pollFirst is how long a one-shot command polls for a result before it makes
	// a watcher, which would delay its exit by longer than a quick answer takes.
	pollFirst = 30 * time.Millisecond
)

// await calls look until it is done or fails, whenever the folder may have
// changed. round is true at first, and then at most every roundEvery. Only with
// eager does it wake for those rounds, and else once a second.
func (m *Mesh) await(ctx context.Context, folder string, eager bool, look func(round bool) (progress, error)) error {
	var changes <-chan struct{}
	var lastRound time.Time
	began, looked := time.Now(), false
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		// Even the shortest timeout allows one look, but a cancelled call claims nothing.
		if err := ctx.Err(); err != nil && (looked || errors.Is(err, context.Canceled)) {
			return err
		}
		round := time.Since(lastRound) >= roundEvery
		if round {
			lastRound = time.Now()
		}
		result, err := look(round)
		if err != nil || result == done {
			return err
		}
		looked = true
		if waited := time.Since(began); changes == nil && eager && m.OneShot && waited < pollFirst {
			watch.Nap(100*time.Microsecond + waited/16)
			continue
		}
		if changes == nil {
			subscription := m.Watcher.Subscribe(folder)
			defer subscription.Close()
			changes = subscription.C
			continue
		}
		if timer.Stop(); result == soon {
			timer.Reset(soonAfter)
		} else if eager {
			timer.Reset(roundEvery)
		}
		select {
		case <-ctx.Done():
		case <-changes:
		case <-timer.C:
		}
	}
}
