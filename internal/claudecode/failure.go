package claudecode

import (
	"net/http"
	"slices"
	"strings"
)

// Failure is the reason why a turn failed.
type Failure int

// The reasons that callers tell apart.
const (
	NoFailure Failure = iota
	TurnLimitReached
	ConversationNotFound
	NotSignedIn
	CredentialRefused
	RateLimited
	APIFailed
	OtherFailure
)

// Failure classifies a result, and gives the client's own words for it.
func (m *StreamMessage) Failure() (Failure, LongText) {
	// The subtype alone does not tell, since an API error comes with "success".
	if !m.IsError && !strings.HasPrefix(m.Subtype, "error") {
		return NoFailure, nil
	}
	reasons := append([]LongText{m.Result}, m.Errors...)
	said := LongText("Claude Code reported an error and gave no reason")
	if i := slices.IndexFunc(reasons, func(reason LongText) bool { return len(reason) > 0 }); i >= 0 {
		said = reasons[i]
	}
	switch status := m.APIErrorStatus; {
	case m.Subtype == "error_max_turns":
		return TurnLimitReached, said
	case m.StartupFailure == "resume_target_not_found":
		return ConversationNotFound, said
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return CredentialRefused, said
	case status == http.StatusTooManyRequests:
		return RateLimited, said
	case status == 0 && strings.Contains(said.Head(1000), "/login"):
		return NotSignedIn, said
	case status != 0 || m.TerminalReason == "api_error":
		return APIFailed, said
	}
	return OtherFailure, said
}
