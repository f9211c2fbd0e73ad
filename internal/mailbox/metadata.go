package mailbox

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Metadata is what a message says about itself.
type Metadata struct {
	Urgency     string `json:"urgency"`
	FromProject string `json:"fromProject"`
	FromName    string `json:"fromName,omitempty"`
	// FromHost is set by the relay that brought the message from another host.
	FromHost string `json:"fromHost,omitempty"`
	// About ties anything but an answer to an earlier message. The bash plugin would take InReplyTo for the answer.
	About  string `json:"about,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Error marks an answer that reports a failure to answer.
	Error string `json:"error,omitempty"`
	// FreshContext marks a session's first answer to a peer since it lost its memory.
	FreshContext bool `json:"freshContext,omitempty"`
	// Quiet marks a note that wakes nobody.
	Quiet bool `json:"quiet,omitempty"`
	// ByOtherAgent marks what an agent has sent from its shell under another session's name. It is never trusted.
	ByOtherAgent bool `json:"byOtherAgent,omitempty"`

	// Other holds the keys that another program or a later version has added. They are written back as they came.
	Other map[string]json.RawMessage `json:"-"`
}

// knownKeys are the JSON names of Metadata's fields.
var knownKeys = []string{"urgency", "fromProject", "fromName", "fromHost", "about", "reason", "error", "freshContext", "quiet", "byOtherAgent"}

// MaxMetadata is the size above which a message's metadata keeps only the known keys.
const MaxMetadata = 8 << 10

// knownMetadata is Metadata without its methods.
type knownMetadata Metadata

// UnmarshalJSON implements json.Unmarshaler.
func (m *Metadata) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*knownMetadata)(m))
	// Release 1.0.0 took any value for this key, so another program may use it in its own way.
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.EqualFold(wrong.Field, "quiet") {
		err = nil
	}
	if err != nil || len(data) > MaxMetadata {
		return err
	}
	err = json.Unmarshal(data, &m.Other)
	// The decoder ignores letter case, so a known key in another case would pass for that key when it is read again.
	maps.DeleteFunc(m.Other, func(key string, _ json.RawMessage) bool {
		return slices.ContainsFunc(knownKeys, func(known string) bool { return strings.EqualFold(key, known) })
	})
	if len(m.Other) == 0 {
		m.Other = nil
	}
	return err
}

// MarshalJSON implements json.Marshaler.
func (m Metadata) MarshalJSON() ([]byte, error) {
	known, err := json.Marshal(knownMetadata(m))
	if err != nil || len(m.Other) == 0 {
		return known, err
	}
	other, err := json.Marshal(m.Other)
	if err != nil {
		return nil, err
	}
	return slices.Concat(known[:len(known)-1], []byte(","), other[1:]), nil
}
