package mesh

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Why no answer is on its way, as metadata.reason has it.
const (
	TurnEnded  = "turn_ended"
	TurnFailed = "turn_failed"
	Cleared    = "cleared"
)

func silence(reason string) string {
	return cmp.Or(map[string]string{
		TurnFailed: "lost its turn to an API error before it could reply",
		Cleared:    "had its conversation cleared before it could reply",
	}[reason], "ended its turn without replying")
}

// Flags on an unanswered question.
const (
	spared    = "spared"
	reminded  = "reminded"
	askerTold = "told"
)

// claimForCall is claim for a call that blocks. The client may have moved that
// to the background, and its model then gets the question only after the turn in hand.
func (me *Member) claimForCall(id string) (*Delivery, error) {
	delivery, err := me.claim(id)
	if delivery != nil && delivery.Type == mailbox.Query && me.mesh.ForClient && me.Kind == peers.Claude {
		_ = statedir.Touch(me.clientFile("wakes", "underway"))
	}
	return delivery, err
}

// resultsArrived forgets that a question is on its way to the model, and reports whether one was.
func (me *Member) resultsArrived() bool { return os.Remove(me.clientFile("wakes", "underway")) == nil }

// EndTurn is for a model that is about to stop. It returns a reminder of the
// questions that have had none yet. The askers of the others are told that no answer is on its way.
func (me *Member) EndTurn() (reminder string) {
	asking := me.mesh.Registry.Taken(me.ID, peers.Asker)
	questions := me.box.Unanswered()
	if me.resultsArrived() {
		return "" // The result starts another turn.
	}
	var lines []string
	for _, question := range questions {
		// A model whose own question is in the background may need that answer first.
		if me.box.SenderGone(question) || (asking && me.box.Flag(question.ID, spared)) {
			continue
		}
		if !me.box.Flagged(question.ID, askerTold) && me.box.Flag(question.ID, reminded) {
			lines = append(lines, questionLine(question))
		} else {
			me.giveUp(question, TurnEnded)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "A peer is still waiting for your answer, and only mesh_reply reaches it. Reply now, if only to say that you can't answer:\n" + listed(lines)
}

// GiveUp tells the askers of all unanswered questions that no answer is on its way. It returns a list of those questions for the model, or "".
func (me *Member) GiveUp(reason string) string {
	var lines []string
	for _, question := range me.box.Unanswered() {
		me.giveUp(question, reason)
		lines = append(lines, questionLine(question))
	}
	return listed(lines)
}

func (me *Member) giveUp(question *mailbox.Message, reason string) {
	if me.box.Flag(question.ID, askerTold) {
		notice := me.box.Compose(question.From, mailbox.Unanswered, fmt.Sprintf("%s %s to: %s", me.Name, silence(reason), text.Excerpt(question.Content, 300)))
		notice.Metadata.About, notice.Metadata.Reason = question.ID, reason
		_ = me.box.Send(notice)
	}
}

func questionLine(question *mailbox.Message) string {
	const shown = 300
	line := fmt.Sprintf("- id %q from %s, in a peer's words: %q", question.ID, peers.FitPeerName(question.Sender()), text.Excerpt(question.Content, shown))
	if len(question.Content) > shown {
		line += " (mesh_log with that id gives it in full)"
	}
	return text.ForModel(line)
}

func listed(lines []string) string {
	const most = 10
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("- and %d more, which mesh_status lists", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}

// Follow keeps the session with its client's current conversation, as peers.Registry.Follow has it.
func (me *Member) Follow(ctx context.Context, correction bool) (*Member, error) {
	who := me.mesh.identity()
	if who.Conversation == "" || who.Conversation == me.Conversation() {
		return me, nil
	}
	session, err := me.mesh.Registry.Follow(ctx, who, me.Session, correction)
	if err != nil {
		return nil, err
	}
	return me.mesh.member(session), nil
}

func (m *Mesh) subagentMark(toolUseID string) string {
	return filepath.Join(m.Registry.ClientFolder(m.identity().Client), "subagent", peers.FitName(toolUseID))
}

// MarkSubagent records that a tool call is a subagent's. Only hooks can tell, since subagents share the MCP server.
func (m *Mesh) MarkSubagent(toolUseID string) error { return statedir.Touch(m.subagentMark(toolUseID)) }

// BySubagent reports, once, whether a tool call has that mark.
func (m *Mesh) BySubagent(toolUseID string) bool {
	return toolUseID != "" && os.Remove(m.subagentMark(toolUseID)) == nil
}
