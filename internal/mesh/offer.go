package mesh

import (
	"slices"
	"strings"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/trace"
	"session-bridge/internal/wake"
)

// nudge is added to a wake that comes close to the agent's limit on quiet wakes.
const nudge = "\n\nAlso call mesh_status once now: the client stops waking a session whose woken turns call no tool."

// batch is mail that is recorded as offered, and must now be written to the client.
type batch struct {
	ids  []string
	text string
	// contested says that mail was left to another reader, who may yet go away without it, or is held for a moment.
	contested bool
	// dismissed says that the waiter that asked is not the client's one.
	dismissed bool
}

// offer picks the oldest waiting mail that may go by a route, as far as its text fits in the budget.
func (r *record) offer(route wake.Route, budget int) (b batch, err error) {
	found := wake.MailFound{
		Route: route, Mail: r.waitingMail(), Waiter: ownKey(),
		WakesPerHour: r.mesh.Settings().WakesPerHour, QuietWakes: r.Kind.Agent().Limits().QuietWakes,
	}
	actions := r.step(found)
	r.traceHeld(route, actions.Held)
	b.dismissed = actions.Dismiss
	b.contested = slices.ContainsFunc(actions.Held, func(held wake.Held) bool { return held.Why == wake.OtherReader || held.Why == wake.Gathering })
	var texts []string
	for _, id := range actions.Offer {
		var delivery *Delivery
		if delivery, err = r.claim(id); err != nil {
			break
		} else if delivery == nil {
			b.contested = true
			continue
		}
		// Only the first message is ever cut. A later one can come whole next time.
		text := delivery.Brief(max(budget-Overhead, len(delivery.Content)*min(len(texts), 1)))
		if budget -= len(text) + 2; budget < 0 && len(texts) > 0 {
			delivery.Release()
			break
		}
		if err = delivery.claim.Offered(); err != nil {
			break
		}
		b.ids, texts = append(b.ids, id), append(texts, text)
	}
	if len(b.ids) == 0 {
		return b, err
	}
	// What has been claimed goes out now. The error will come again with the next look.
	trace.Dropped("offering mail", err, "session", r.ID)
	r.step(wake.Offered{Route: route, IDs: b.ids, WakesPerHour: found.WakesPerHour})
	if b.text = strings.Join(texts, "\n\n"); actions.Nudge {
		b.text += nudge
	}
	return b, nil
}

// waitingMail lists the inbox, with what stands in each message's way apart from the client's state.
func (me *Member) waitingMail() (mail []wake.Mail) {
	for m := range me.box.Waiting() {
		found := wake.Mail{ID: m.ID}
		if m.Type == mailbox.Note {
			found.NoteSince = m.Time()
		}
		switch {
		case me.handleControl(m):
			continue
		case me.yields(asHook, m):
			found.Hold = wake.OtherReader
		case !me.worthATurn(m):
			found.Hold = wake.SilentType
		case !me.wakesFor(m):
			found.Hold = wake.UninvitedHost
		}
		mail = append(mail, found)
	}
	return mail
}

// worthATurn is Message.Wakes, except for the answer to a withdrawn question, which an older peer may still send.
func (me *Member) worthATurn(m *mailbox.Message) bool {
	return m.Wakes() && (m.Answers() == "" || !me.box.HasWithdrawn(m.Answers()))
}

// traceHeld logs why mail is not offered. A waiter looks every second, so it logs only what is new since its last look.
func (r *record) traceHeld(route wake.Route, held []wake.Held) {
	if !trace.On() {
		return
	}
	r.mesh.mu.Lock()
	defer r.mesh.mu.Unlock()
	now := make(map[wake.Held]bool, len(held))
	for _, each := range held {
		if now[each] = true; !r.mesh.lastHeld[each] {
			trace.Log("not offered", "session", r.ID, "message", each.ID, "route", route, "why", each.Why)
		}
	}
	r.mesh.lastHeld = now
}
