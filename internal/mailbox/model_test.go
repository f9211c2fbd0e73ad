package mailbox

import (
	"context"
	"errors"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "2026") // -rapid.seed on the command line still wins.
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func newBox(t interface{ Fatal(...any) }, dir statedir.Dir, id string) *Box {
	box := Open(dir, Owner{ID: id, Name: id, Project: id})
	if err := errors.Join(os.MkdirAll(box.Inbox(), 0o700), os.MkdirAll(box.folder(received), 0o700), os.MkdirAll(dir.LockFiles(), 0o700)); err != nil {
		t.Fatal(err)
	}
	return box
}

// expected is what the model says of one message.
type expected struct {
	*Message
	state   State
	repeats int
	claim   *Claim
	// orphan is a claim whose reader has died. held is a question of a reader that may yet die.
	orphan, held bool
}

// machine drives a sender's and a reader's Box, and a plain model of them.
type machine struct {
	sender, reader *Box
	messages       []*expected
	closed         bool
}

func check(t *rapid.T, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func (m *machine) pick(t *rapid.T, fits func(*expected) bool) *expected {
	candidates := slices.DeleteFunc(slices.Clone(m.messages), func(e *expected) bool { return !fits(e) })
	if len(candidates) == 0 {
		t.Skip()
	}
	return candidates[rapid.IntRange(0, len(candidates)-1).Draw(t, "which")]
}

func (e *expected) waits() bool { return e.state == Queued && e.claim == nil && !e.orphan }

func (e *expected) repeat() {
	e.state, e.orphan, e.held = Queued, false, false
	if e.repeats++; e.repeats > MaxRepeats {
		e.state = Undeliverable
	}
}

func (m *machine) Send(t *rapid.T) {
	message := m.sender.Compose(m.reader.ID, rapid.SampledFrom([]Type{Query, Note}).Draw(t, "type"), rapid.String().Draw(t, "text"))
	if err := m.sender.Send(message); m.closed && errors.Is(err, ErrNoInbox) && m.sender.Sent(message.ID) == nil {
		return
	} else if m.closed || err != nil {
		t.Fatalf("Send gave %v", err)
	}
	m.messages = append(m.messages, &expected{Message: message, state: Queued})
}

// Read claims the oldest message, and then does any one thing that a reader can.
func (m *machine) Read(t *rapid.T) {
	i := slices.IndexFunc(m.messages, (*expected).waits)
	var claim *Claim
	for header := range m.reader.Backlog() {
		var err error
		claim, err = m.reader.Claim(header.ID)
		if check(t, err); claim != nil {
			break
		}
	}
	if (i < 0) != (claim == nil) {
		t.Fatalf("the oldest is number %d, and the claim is %v", i, claim)
	} else if i < 0 {
		return
	}
	e := m.messages[i]
	if got := claim.Message; got.ID != e.ID || got.Content != e.Content || got.Redelivered != (e.repeats > 0) {
		t.Fatalf("claimed %+v, want %+v after %d repeats", got, e.Message, e.repeats)
	}
	e.claim = claim
	if rapid.IntRange(0, 3).Draw(t, "settle now") > 0 {
		m.settle(t, e)
	}
}

func (m *machine) Settle(t *rapid.T) {
	m.settle(t, m.pick(t, func(e *expected) bool { return e.claim != nil }))
}

func (m *machine) settle(t *rapid.T, e *expected) {
	claim := e.claim
	e.claim = nil
	switch rapid.SampledFrom([]string{"for good", "held", "release", "doubt", "cross", "die"}).Draw(t, "outcome") {
	case "for good":
		check(t, claim.Delivered(""))
		e.state = Delivered
	case "held":
		check(t, claim.Delivered("holder"))
		e.state, e.held = Delivered, e.Type == Query
	case "release":
		claim.Release()
	case "cross":
		check(t, claim.Delivered("holder"))
		fallthrough
	case "doubt":
		claim.Requeue()
		e.repeat()
	case "die":
		claim.lock.Release()
		e.orphan = true
	}
}

func (m *machine) Recover(t *rapid.T) {
	alive := rapid.Bool().Draw(t, "holder alive")
	m.reader.Recover(func(string) bool { return alive })
	for _, e := range m.messages {
		if e.orphan || (e.held && !alive) {
			e.repeat()
		}
	}
}

func (m *machine) Answer(t *rapid.T) {
	e := m.pick(t, func(e *expected) bool { return e.Type == Query && e.claim == nil })
	answer := m.reader.Compose(m.sender.ID, Response, "because")
	answer.InReplyTo = &e.ID
	err := m.reader.Answer(context.Background(), e.Message, answer)
	if concluded := e.state == Answered || e.state == Undeliverable; concluded != errors.Is(err, ErrConcluded) || (!concluded && err != nil) {
		t.Fatalf("answering a question that is %s gave %v", e.state, err)
	} else if !concluded {
		e.state, e.orphan, e.held = Answered, false, false
	}
}

// Restart is another process with no memory of the inbox.
func (m *machine) Restart(t *rapid.T) {
	if slices.ContainsFunc(m.messages, func(e *expected) bool { return e.claim != nil }) {
		t.Skip()
	}
	m.reader = Open(m.reader.dir, m.reader.Owner)
	if rapid.IntRange(0, 7).Draw(t, "stop") < 7 {
		return
	}
	_, err := m.reader.Close(context.Background(), ReasonStopped, lockTimeout)
	check(t, err)
	m.closed = true
	for _, e := range m.messages {
		if e.state == Queued || (e.state == Delivered && e.Type == Query) {
			e.state, e.orphan, e.held = Undeliverable, false, false
		}
	}
}

func (m *machine) Check(t *rapid.T) {
	want, got := map[string]Type{}, map[string]Type{}
	pending := 0
	for _, e := range m.messages {
		if state := m.sender.StateOf(context.Background(), e.Message); state != e.state {
			t.Fatalf("%s is %s, want %s", e.ID, state, e.state)
		}
		if outcome := map[State]Type{Answered: Response, Undeliverable: Returned}[e.state]; outcome != "" {
			want[e.ID] = outcome
		} else if e.waits() {
			pending++
		}
	}
	for outcome := range m.sender.Waiting() {
		got[outcome.Concerns()] += outcome.Type
	}
	if !maps.Equal(got, want) || m.reader.Pending() != pending {
		t.Fatalf("the sender has %v, want %v; %d wait, want %d", got, want, m.reader.Pending(), pending)
	}
}

func TestBoxFollowsItsModel(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		dir := statedir.Dir(t.TempDir())
		m := &machine{sender: newBox(r, dir, "sender"), reader: newBox(r, dir, "reader")}
		r.Repeat(rapid.StateMachineActions(m))
	})
}

// An answer's record is the step that counts, so a crash just after it must not lose or double the answer.
func TestAConclusionThatWasCutShortIsFinished(t *testing.T) {
	ctx := context.Background()
	for name, meet := range map[string]func(asker, peer *Box, question *Message){
		"by its asker": func(asker, _ *Box, question *Message) { asker.StateOf(ctx, question) },
		"by a reader":  func(_, peer *Box, question *Message) { _, _ = peer.Claim(question.ID) },
		"by a stop":    func(_, peer *Box, _ *Message) { _, _ = peer.Close(ctx, ReasonStopped, lockTimeout) },
		"by a new try": func(_, peer *Box, q *Message) { _ = peer.Answer(ctx, q, peer.Compose(q.From, Response, "second")) },
	} {
		dir := statedir.Dir(t.TempDir())
		asker, peer := newBox(t, dir, "asker"), newBox(t, dir, "peer")
		question := asker.Compose("peer", Query, "why?")
		answer := peer.Compose("asker", Response, "first")
		data, _ := text.JSONLine(answer)
		if err := errors.Join(asker.Send(question), dir.Write(asker.path(outcomes, question.ID), data)); err != nil {
			t.Fatal(err)
		}
		meet(asker, peer, question)
		meet(asker, peer, question)
		if got := asker.ids(inbox); !slices.Equal(got, []string{answer.ID}) || peer.Pending() != 0 {
			t.Errorf("%s: the asker has %v, and %d wait", name, got, peer.Pending())
		}
	}
}
