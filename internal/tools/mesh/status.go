package meshtools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// StatusInput is mesh_status'.
type StatusInput struct {
	ID string `json:"id,omitempty" jsonschema:"A message's id; without it, the session"`
}

// Status is mesh_status' result: one of a session and a message.
type Status struct {
	Session *mesh.Status
	Message *mesh.Record
}

// MarshalJSON implements json.Marshaler.
func (s Status) MarshalJSON() ([]byte, error) {
	if s.Message != nil {
		return json.Marshal(s.Message)
	}
	return json.Marshal(s.Session)
}

// Facts are the result's lines, as labels and values.
func (s Status) Facts() (facts [][2]string) {
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, [2]string{label, text.Line(value)})
		}
	}
	if m := s.Message; m != nil {
		add("Message", m.ID+" ("+string(m.Type)+")")
		add("State", string(m.State))
		add("From", text.Excerpt(m.Sender(), 64)+" ("+m.From+")")
		add("To", m.ToName+" ("+m.To+")")
		add("Sent", m.Time().Local().Format("2006-01-02 15:04:05"))
		add("About", m.Concerns())
		if m.State == mailbox.Answered {
			add("Answer", m.OutcomeID)
		} else {
			add("Returned as", m.OutcomeID)
			add("Reason", m.Reason)
		}
		add("Text", fmt.Sprintf("%q", text.Excerpt(m.Content, 200)))
		for _, attachment := range m.Attachments {
			add("Attached", attachment.Path)
		}
		return facts
	}
	session := s.Session
	listed := func(views []mesh.View) string {
		var labels []string
		for _, peer := range views {
			labels = append(labels, fmt.Sprintf("%s (%s, %s)", peer.Name, peer.SessionID, peer.State))
		}
		return strings.Join(labels, ", ")
	}
	add("Session", session.Name+" ("+session.SessionID+")")
	add("State", stateWithReason(session.View))
	add("Project", session.ProjectPath)
	add("Branch", session.Branch)
	add("Summary", session.Summary)
	add("Editor", session.Editor)
	add("Shares", cmp.Or(strings.Join(session.Share, ", "), "nothing"))
	add("Connected", cmp.Or(listed(session.Peers), "no peer"))
	add("Trusts", listed(session.Trusts))
	add("Watches", listed(session.Watches))
	add("Inbox", fmt.Sprintf("%d waiting, %d unanswered", session.Inbox.Pending, session.Inbox.Unanswered))
	add("Unanswered", text.Excerpt(strings.Join(session.UnansweredIDs, " "), 2000))
	add("Outbox", fmt.Sprintf("%d sent", session.Outbox.Sent))
	if session.WakesPaused {
		add("Waking", "paused until the user's next prompt")
	}
	if len(session.SetAside) > 0 {
		add("Set aside", text.Count(len(session.SetAside), "bad file")+" in quarantine; see `bridge doctor`")
	}
	return facts
}

// Text implements tool.Result.
func (s Status) Text() string {
	var lines []string
	for _, fact := range s.Facts() {
		lines = append(lines, fact[0]+": "+fact[1])
	}
	return text.ForModel(strings.Join(lines, "\n"))
}

func (f family) status(ctx context.Context, _ *tool.Call, in StatusInput) (Status, error) {
	if in.ID != "" {
		record, err := f.Mesh(ctx).FindRecord(ctx, in.ID)
		return Status{Message: &record}, err
	}
	me, err := f.Mesh(ctx).Observe(ctx, false)
	if err != nil {
		return Status{}, err
	}
	return Status{Session: new(me.Status())}, nil
}
