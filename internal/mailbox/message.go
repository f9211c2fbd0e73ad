package mailbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// MaxText is the most bytes of text in one message.
const MaxText = 4 << 20

// maxFile allows for text in which JSON escapes every byte.
const maxFile = 6*MaxText + 1<<18

// Message is a message file: the bash plugin's keys, and more.
type Message struct {
	ID        string `json:"id"`
	From      string `json:"from"`
	To        string `json:"to"`
	Type      Type   `json:"type"`
	Timestamp string `json:"timestamp"`
	// Status is for the bash plugin. In our inboxes a file's place decides its state.
	Status    string   `json:"status"`
	Content   string   `json:"content"`
	InReplyTo *string  `json:"inReplyTo"`
	Metadata  Metadata `json:"metadata"`
	// Attachments have been copied for this message.
	Attachments Attachments `json:"attachments,omitempty"`
	// Redelivered is set on a claimed message that a reader may have seen before.
	Redelivered bool `json:"redelivered,omitempty"`
}

// Wakes reports whether the message is worth a model's turn. A question always is.
func (m *Message) Wakes() bool {
	traits := m.Type.Traits()
	return traits.Wakes && (!m.Metadata.Quiet || traits.NeedsAnswer)
}

// Encode returns the message's file, which Parse reads.
func (m *Message) Encode() ([]byte, error) {
	file := *m
	file.Content += attachmentList(m.Attachments)
	return text.JSONLine(&file)
}

// Answers returns the id of the question that the message claims to answer, or "".
func (m *Message) Answers() string {
	if m.Type != Response || m.InReplyTo == nil {
		return ""
	}
	return *m.InReplyTo
}

// Concerns returns the id of the earlier message that this one answers or is about, or "".
func (m *Message) Concerns() string { return cmp.Or(m.Answers(), m.Metadata.About) }

// Sender is the best name that the message gives for its sender. It must be escaped before it is shown.
func (m *Message) Sender() string { return cmp.Or(m.Metadata.FromName, m.Metadata.FromProject, m.From) }

// Time is when the message was written, by its sender's clock.
func (m *Message) Time() time.Time {
	written, err := time.Parse(time.RFC3339, m.Timestamp)
	// An id is finer, but runs ahead where the clock has stepped back.
	if exact, ours := idTime(m.ID); ours && (err != nil || exact.Sub(written) < 2*time.Second) {
		return exact
	}
	return written
}

// errUnfinished is a file that may still be being written, by a program that does not rename.
var errUnfinished = errors.New("the JSON is empty or cut short")

// Parse reads a message file as any program may have written it. A file without an id gets defaultID.
func Parse(defaultID string, data []byte) (*Message, error) {
	var m Message
	data = text.FromFile(data)
	if err := json.Unmarshal(data, &m); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.HasPrefix(syntax.Error(), "unexpected end") {
			return nil, errUnfinished
		} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("%s must not be of type %s", cmp.Or(wrong.Field, "the message"), wrong.Value)
		}
		return nil, err
	}
	m.ID, m.Status, m.Metadata.Urgency, m.Redelivered = cmp.Or(m.ID, defaultID), cmp.Or(m.Status, "pending"), cmp.Or(m.Metadata.Urgency, "normal"), false
	m.Type = Type(strings.ToLower(strings.TrimSpace(string(m.Type))))
	if m.InReplyTo != nil && *m.InReplyTo == "" {
		m.InReplyTo = nil
	}
	switch {
	case !statedir.SafeName(m.ID):
		return nil, errors.New("id is not valid")
	case !statedir.SafeName(m.From):
		return nil, errors.New("from is missing, or is no session's id")
	case !statedir.SafeName(string(m.Type)):
		return nil, errors.New("type is missing or not valid")
	case m.InReplyTo != nil && !statedir.SafeName(*m.InReplyTo), m.Metadata.About != "" && !statedir.SafeName(m.Metadata.About):
		return nil, errors.New("inReplyTo or metadata.about is no message's id")
	case len(m.Content) > MaxText:
		return nil, fmt.Errorf("content has %d bytes, over the limit of %d", len(m.Content), MaxText)
	}
	m.Content = strings.TrimSuffix(m.Content, attachmentList(m.Attachments))
	return &m, nil
}
