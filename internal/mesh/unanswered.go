package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/activity"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/secret"
	"session-bridge/internal/text"
	"session-bridge/internal/wake"
)

// This file follows up questions that a model has not answered.

var silences = map[wake.Silence]string{
	wake.EndedTurn:     "ended its turn without replying",
	wake.FailedTurn:    "lost its turn to an API error before it could reply",
	wake.Interrupted:   "was interrupted by its user before it could reply",
	wake.ClearedMemory: "had its conversation cleared before it could reply",
	wake.RefusedWake:   "could not be woken, as one of its own hooks refused that, and will see with its user's next prompt what it has to reply",
	wake.FailedWake:    "could not be woken, as its client did not take the wake, and will see with its user's next prompt what it has to reply",
	wake.LostWake:      "did not act on two wakes, and will see with its user's next prompt what it has to reply",
}

// silence puts a notice's reason into words.
func silence(reason string) string {
	return cmp.Or(silences[wake.Silence(reason)], silences[wake.EndedTurn])
}

// openQuestions lists the questions that the model has, and whose askers still wait.
func (me *Member) openQuestions() (ids []string) {
	for _, question := range me.box.Unanswered() {
		if !me.box.SenderGone(question) {
			ids = append(ids, question.ID)
		}
	}
	return ids
}

func (me *Member) sayNoAnswerIsComing(about wake.Notice) error {
	question := me.box.Received(about.ID)
	if question == nil || !question.Type.Traits().NeedsAnswer || me.box.SenderGone(question) {
		return nil
	}
	words := fmt.Sprintf("%s %s to: %s", me.Name, silence(string(about.Why)), text.Excerpt(question.Content, 300))
	notice := me.box.ComposeNotice(question.From, mailbox.Unanswered, words)
	notice.Metadata.About, notice.Metadata.Reason = question.ID, string(about.Why)
	return me.box.Send(notice)
}

// reminder leads the list of questions with which a model is about to end its turn.
func reminder(working bool) string {
	const lead = "A peer is still waiting for your answer, and only mesh_reply reaches it. "
	if working {
		return lead + "If you need the result of your background work first, end your turn. Otherwise reply now:\n"
	}
	return lead + "Reply now, if only to say that you can't answer:\n"
}

// listQuestions reminds a model of questions, a line each.
func (me *Member) listQuestions(ids []string) string {
	const most, shown = 10, 300
	var lines []string
	for _, id := range ids[:min(len(ids), most)] {
		question := me.box.Received(id)
		if question == nil {
			continue
		}
		line := fmt.Sprintf("- id %q from %s, in a peer's words: %q", id, peers.FitPeerName(question.Sender()), text.Excerpt(question.Content, shown))
		if len(question.Content) > shown {
			line += " (mesh_log with that id gives it in full)"
		}
		lines = append(lines, text.ForModel(line))
	}
	if len(ids) > most {
		lines = append(lines, fmt.Sprintf("- and %d more, which mesh_status lists", len(ids)-most))
	}
	return strings.Join(lines, "\n")
}

// addOpenQuestions lists the latest of a session's open questions, in both directions.
func (m *Mesh) addOpenQuestions(view *View, session *peers.Session) {
	// An ask that is older than this many of the session's own messages has long been given up.
	const latest = 50
	box, names := m.boxOf(session), &names{registry: m.Registry}
	describe := func(questions []*mailbox.Message, other func(*mailbox.Message) string) (open []OpenQuestion) {
		open = []OpenQuestion{}
		for _, question := range questions[max(0, len(questions)-activity.MaxListed):] {
			described := OpenQuestion{ID: question.ID, Peer: names.of(other(question)), Time: question.Time()}
			if whole := cmp.Or(box.Sent(question.ID), box.Received(question.ID)); whole != nil && m.seesActivity(view) {
				described.Text = secret.MaskCommand(text.Head(whole.Content, activity.MaxSubject))
			}
			open = append(open, described)
		}
		return open
	}
	asked := slices.DeleteFunc(box.Latest(latest), func(sent *mailbox.Message) bool {
		return !sent.Type.Traits().NeedsAnswer || box.OutcomeHeader(sent.ID) != nil || box.HasWithdrawn(sent.ID)
	})
	view.Asked = describe(asked, func(question *mailbox.Message) string { return question.To })
	view.Owed = describe(box.OpenQuestions(), func(question *mailbox.Message) string { return question.From })
}
