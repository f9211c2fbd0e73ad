package mesh

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"session-bridge/internal/filelock"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
)

// wakeBudget keeps one wake well inside what the client passes on whole.
const wakeBudget = 30_000

// clientFile names a file that belongs to the session's client, and goes with it.
func (me *Member) clientFile(parts ...string) string {
	return filepath.Join(me.mesh.Registry.ClientFolder(me.Client), filepath.Join(parts...))
}

func (me *Member) offerMark(id string) string { return me.clientFile("offered", id) }

// AwaitWake is the one waiter of an attended client. It blocks until mail is
// worth a model's turn, also for a session that starts later, and then calls
// wake with the text for the model. A wake only offers mail, and only once.
//
// Mail from before leaveOlder is left for a second to the prompt hook that runs
// beside this one. It returns nil without a wake if the client already has a waiter.
func (m *Mesh) AwaitWake(ctx context.Context, leaveOlder time.Time, wake func(string) error) error {
	client := m.identity().Client
	folder := m.Registry.ClientFolder(client)
	if err := os.MkdirAll(folder, statedir.DirMode); err != nil {
		return m.Dir.Explain(err)
	}
	only, err := filelock.Try(filepath.Join(folder, "lock"), string(peers.Waiter))
	if errors.Is(err, filelock.ErrHeld) {
		return nil
	} else if err != nil {
		return m.Dir.Explain(err)
	}
	defer only.Release()
	for woke := false; !woke; {
		var session *peers.Session
		err := m.await(ctx, folder, false, func(bool) (progress, error) {
			if session = m.Registry.OfClient(client); session != nil {
				return done, nil
			}
			// The link to a new session is written just before its manifest.
			if time.Since(statedir.ModTime(folder)) < time.Second {
				return soon, nil
			}
			return nothing, nil
		})
		if err == nil {
			woke, err = m.member(session).awaitWake(ctx, leaveOlder, wake)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitWake returns false if the client no longer runs this session.
func (me *Member) awaitWake(ctx context.Context, leaveOlder time.Time, wake func(string) error) (woke bool, err error) {
	var shown *filelock.Lock
	defer func() { shown.Release() }()
	err = me.mesh.await(ctx, me.box.Inbox(), false, func(round bool) (progress, error) {
		if round {
			if me.stillHere() != nil {
				return done, nil
			}
			me.recover()
		}
		if me.wakes().paused() || me.mesh.Settings().WakesPerHour == 0 {
			shown.Release()
			shown = nil
			return nothing, nil
		} else if shown == nil {
			shown, _ = me.mesh.Registry.Take(me.ID, peers.Waiter)
		}
		leftToOthers := false
		batch, result, err := me.gather(wakeBudget, func(m *mailbox.Message) bool {
			if !m.Type.Traits().Wakes || !me.wakesFor(m) || statedir.Exists(me.offerMark(m.ID)) {
				return false
			}
			leftToOthers = leftToOthers || me.inLoop() || (time.Since(leaveOlder) < time.Second && m.Time().Before(leaveOlder))
			return !leftToOthers
		})
		defer batch.Release()
		if err != nil || len(batch.deliveries) == 0 {
			if leftToOthers {
				result = soon
			}
			return result, err
		}
		// A long listen may have ended between the look at its mark and that at its lock.
		if me.inLoop() {
			return soon, nil
		}
		mail := batch.Text()
		if me.wakes().quiet() >= quietWakesBeforeNudge {
			mail += nudge
		}
		if err := wake(mail); err != nil {
			return done, err
		}
		for _, delivery := range batch.deliveries {
			_ = statedir.Touch(me.offerMark(delivery.ID))
		}
		woke = true
		me.wakes().count(me.mesh.Settings().WakesPerHour)
		return done, nil
	})
	return woke, err
}

// Batch is mail that a hook has claimed for its model.
type Batch struct {
	member     *Member
	deliveries []*Delivery
	texts      []string
}

// Text is what the model has yet to read of the batch, or "".
func (b *Batch) Text() string { return strings.Join(b.texts, "\n\n") }

// Delivered records that the model has the batch.
func (b *Batch) Delivered() {
	for _, delivery := range b.deliveries {
		delivery.Delivered()
		_ = os.Remove(b.member.offerMark(delivery.ID))
	}
}

// Release puts the batch back.
func (b *Batch) Release() {
	for _, delivery := range b.deliveries {
		delivery.Release()
	}
}

// gather claims the oldest wanted messages that no better reader takes, as far as their text fits in the budget.
func (me *Member) gather(budget int, wanted func(*mailbox.Message) bool) (*Batch, progress, error) {
	batch, result := &Batch{member: me}, nothing
	for m := range me.box.Waiting() {
		if me.handleControl(m) || !wanted(m) {
			continue
		}
		if result = soon; me.yields(asHook, m) {
			continue
		}
		delivery, err := me.claim(m.ID)
		if err != nil {
			return batch, result, err
		} else if delivery == nil {
			continue
		}
		// Only the first message is ever cut. A later one can come whole next time.
		text := delivery.ForModel(max(budget-Overhead, len(delivery.Content)*min(len(batch.texts), 1)))
		if budget -= len(text) + 2; budget < 0 && len(batch.texts) > 0 {
			delivery.Release()
			break
		}
		batch.deliveries, batch.texts = append(batch.deliveries, delivery), append(batch.texts, text)
	}
	return batch, result, nil
}

// Confirm marks the offered mail that a wake's prompt shows the model to have.
func (me *Member) Confirm(prompt string) {
	me.resultsArrived()
	for _, id := range statedir.Names(me.offerMark("")) {
		if !strings.Contains(prompt, "\nMESSAGE_ID="+id+"\n") {
			continue
		}
		if delivery, _ := me.claim(id); delivery != nil {
			delivery.Delivered()
		}
		_ = os.Remove(me.offerMark(id))
	}
}

// Collect claims waiting mail for a hook to add to a turn. At the user's own
// prompt that includes what a wake has offered in vain; at other times a wake may still be on its way.
func (me *Member) Collect(budget int, atUsersPrompt bool) (*Batch, error) {
	if atUsersPrompt {
		me.wakes().reset()
		me.recover()
	} else if me.wakes().paused() {
		return &Batch{}, nil
	}
	batch, _, err := me.gather(budget, func(m *mailbox.Message) bool { return atUsersPrompt || !statedir.Exists(me.offerMark(m.ID)) })
	return batch, err
}
