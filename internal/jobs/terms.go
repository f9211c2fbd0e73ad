package jobs

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Access is what a job may do.
type Access string

// An Inspect job reads and searches. A Write job also edits files in its workspace.
const (
	Inspect Access = "inspect"
	Write   Access = "write"
)

// SessionMode says which conversation a job runs in.
type SessionMode string

// CloudCreate is known only so that it can be refused with advice.
const (
	NewSession  SessionMode = "new"
	Resume      SessionMode = "resume"
	CloudCreate SessionMode = "cloud_create"
	CloudAttach SessionMode = "cloud_attach"
)

// Limits and defaults of a request.
const (
	MaxPromptChars  = 100_000
	DefaultMaxTurns = 20
	MostTurns       = 100
	DefaultTimeout  = 30 * time.Minute
	ShortestTimeout = 30 * time.Second
	LongestTimeout  = 2 * time.Hour
)

// ModelAliases are the short names of models.
func ModelAliases() []string { return []string{"fable", "opus", "sonnet", "haiku"} }

// Efforts are the levels of effort, lowest first.
func Efforts() []string { return []string{"low", "medium", "high", "xhigh", "max"} }

// Session names a conversation outright. There is no "most recent" one.
type Session struct {
	Mode   SessionMode `json:"mode"`
	ID     string      `json:"session_id,omitempty"`
	Target string      `json:"target,omitempty"`
}

// Terms are what a job was granted. A job that continues it gets the same.
type Terms struct {
	Workspace string  `json:"workspace"`
	Access    Access  `json:"access"`
	Model     string  `json:"model,omitempty"`
	Effort    string  `json:"effort,omitempty"`
	MaxTurns  int     `json:"max_turns"`
	Session   Session `json:"session"`
}

// normalize fills in defaults and checks all but the workspace. Every value that
// passes is safe as a command-line argument: none starts with a dash.
// named tells whether Claude Code has given a job that conversation id.
func (t *Terms) normalize(named func(id string) bool) error {
	t.Access = cmp.Or(t.Access, Inspect)
	t.MaxTurns = cmp.Or(t.MaxTurns, DefaultMaxTurns)
	switch {
	case t.Access != Inspect && t.Access != Write:
		return invalid("access is %.40q", t.Access).WithHint("Use inspect or write.")
	case t.MaxTurns < 1 || t.MaxTurns > MostTurns:
		return invalid("max_turns is %d", t.MaxTurns).WithHint("Use 1 to %d.", MostTurns)
	case t.Effort != "" && !slices.Contains(Efforts(), t.Effort):
		return invalid("effort is %.40q", t.Effort).WithHint("Use one of %s.", strings.Join(Efforts(), ", "))
	case t.Model != "" && !isModel(t.Model):
		return invalid("%.60q is not a Claude model", t.Model).WithHint("%sUse one of %s, or a full model ID.",
			text.DidYouMean(t.Model, ModelAliases()), strings.Join(ModelAliases(), ", "))
	}
	return t.Session.normalize(named)
}

func (s *Session) normalize(named func(id string) bool) error {
	s.Mode = cmp.Or(s.Mode, NewSession)
	switch {
	case s.Mode == CloudCreate:
		return fault.New(UnsupportedSession, "a cloud session can't be created without a terminal").
			WithHint("Create it in Claude Code, then use cloud_attach with its id or URL as the target.")
	case s.Mode != NewSession && s.Mode != Resume && s.Mode != CloudAttach:
		return invalid("session.mode is %.40q", s.Mode).WithHint("Use new, resume or cloud_attach.")
	case s.ID != "" && s.Mode != Resume:
		return invalid("session.session_id does not go with the mode %s", s.Mode).WithHint("Use the mode resume.")
	case s.Target != "" && s.Mode != CloudAttach:
		return invalid("session.target does not go with the mode %s", s.Mode).WithHint("Use the mode cloud_attach.")
	case s.Mode == CloudAttach && !isWord(s.Target, "_-.:/?=&%"):
		return invalid("session.target is %.60q", s.Target).WithHint("Give the cloud session's id or its URL.")
	case s.Mode == Resume:
		// Claude Code would take anything else for a name or a search.
		if id, err := uuid.Parse(s.ID); err == nil {
			s.ID = id.String()
		} else if !isWord(s.ID, "_-") || !named(s.ID) {
			return invalid("the conversation id %.60q is no UUID", s.ID).
				WithHint("Give a job's claude_session_id, or the id that /status shows in Claude Code.")
		}
	}
	return nil
}

// isModel accepts an alias, or an ID in the form of Anthropic or of a cloud provider.
func isModel(name string) bool {
	name = strings.TrimSuffix(name, "[1m]")
	return slices.Contains(ModelAliases(), name) ||
		isWord(name, "_-.:/@") && (strings.Contains(name, "claude-") || strings.HasPrefix(name, "arn:"))
}

// isWord reports whether s is a letter or digit followed by more of them or of punctuation.
func isWord(s, punctuation string) bool {
	for i, c := range s {
		plain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !plain && (i == 0 || !strings.ContainsRune(punctuation, c)) {
			return false
		}
	}
	return s != "" && len(s) <= 512
}

// CheckPrompt refuses a prompt that is empty, too long or not text.
func CheckPrompt(prompt string) error {
	switch {
	case strings.TrimSpace(prompt) == "":
		return invalid("the prompt is empty").WithHint("Say what Claude should do.")
	case utf8.RuneCountInString(prompt) > MaxPromptChars:
		return invalid("the prompt has more than %d characters", MaxPromptChars).
			WithHint("Put the long part in a file in the workspace, and name that file.")
	case !utf8.ValidString(prompt):
		return invalid("the prompt is not UTF-8").WithHint("Convert it, with iconv for example.")
	}
	return nil
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(InvalidArgument, format, args...)
}
