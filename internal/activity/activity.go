// Package activity keeps what a session is doing, and whether it needs its user, from its agent's hook events.
//
// Everything in a Record is bounded, and its text has been through secret.MaskCommand. It is still text that a user
// or a model wrote, so whoever shows it must escape it.
package activity

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/secret"
	"session-bridge/internal/text"
)

// The bounds of a Record.
const (
	// MaxWords is for the last prompt and the last words, and MaxSubject for a command or a path, both in bytes.
	MaxWords   = 2000
	MaxSubject = 300
	MaxFiles   = 100
	// MaxListed is for each of the other lists.
	MaxListed = 10
)

// Need is why a session needs its user.
type Need string

// The needs, the most pressing first.
const (
	Dialog   Need = "dialog"
	Question Need = "question"
	Failure  Need = "failed"
	// Finished is a turn that the user began, and has not come back to.
	Finished Need = "finished"
)

// Rank orders needs by how pressing they are, with no need last.
func (n Need) Rank() int { return slices.Index([]Need{Dialog, Question, Failure, Finished, ""}, n) }

// Record is the recent past of one session.
type Record struct {
	// Conversation is the one that the client has opened last.
	Conversation string `json:"conversation,omitempty"`
	// Turn is the client's activity as hooks last saw it, and Since is when that began.
	Turn  agent.Activity `json:"turn,omitempty"`
	Since time.Time      `json:"since,omitzero"`
	// ForPeer says that only a peer's mail has begun the turn.
	ForPeer bool `json:"forPeer,omitempty"`
	// Awaited says that this mail was a late answer or the news of a watch, with which the session's own work goes on.
	Awaited bool `json:"awaited,omitempty"`
	// Running are the calls that have started and not finished, and LastCall is the latest of any.
	Running  []Call `json:"running,omitempty"`
	LastCall string `json:"lastCall,omitempty"`
	// Dialog is the call that the last dialog was about.
	Dialog string `json:"dialog,omitempty"`

	LastPrompt string `json:"lastPrompt,omitempty"`
	LastWords  string `json:"lastWords,omitempty"`
	// Ending is how a turn has ended that the user has yet to come back to, and Ended is when.
	Ending Need      `json:"ending,omitempty"`
	Ended  time.Time `json:"ended,omitzero"`
	// LastTurn is how the latest turn has ended, whoever began it.
	LastTurn TurnEnd `json:"lastTurn,omitzero"`
	// Notified is the start of the last need that the user was told of.
	Notified time.Time `json:"notified,omitzero"`

	// Files are those that the session has changed, Commands those that it has run, and Jobs the ids of those that it has
	// started. Each has the latest last.
	Files    []string `json:"files,omitempty"`
	Commands []string `json:"commands,omitempty"`
	Jobs     []string `json:"jobs,omitempty"`
	// Tasks describe the client's background work, as of the end of its last turn.
	Tasks []string `json:"tasks,omitempty"`

	Terminal agent.Terminal `json:"terminal,omitzero"`
}

// Clone returns a copy that shares no list with the record.
func (r *Record) Clone() Record {
	clone := *r
	clone.Running = slices.Clone(r.Running)
	for _, list := range []*[]string{&clone.Files, &clone.Commands, &clone.Jobs, &clone.Tasks} {
		*list = slices.Clone(*list)
	}
	return clone
}

// TurnEnd is how a turn has ended.
type TurnEnd struct {
	Words       string `json:"words,omitempty"`
	Failed      bool   `json:"failed,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`
}

// Call is a tool call that is running.
type Call struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Facts are what an event alone does not say.
type Facts struct {
	Now time.Time
	// Turn is the client's activity after the event.
	Turn agent.Activity
	// FromPeer says that a prompt is a wake with a peer's mail.
	FromPeer bool
	// Awaited says that some of this mail is a late answer, or the news of a watch.
	Awaited bool
}

// Apply adds an event, whose paths are absolute, to the record.
func (r *Record) Apply(event *agent.Event, facts Facts) {
	wasIdle := r.Turn == "" || r.Turn == agent.Idle
	if turn := cmp.Or(facts.Turn, agent.Idle); turn != r.Turn || event.Kind == agent.DialogOpened || (event.Kind == agent.Prompt && !event.Woken) {
		r.Turn, r.Since = turn, facts.Now
	}
	switch event.Kind {
	case agent.ConversationStarted, agent.ConversationCleared:
		r.open(event, facts.Now)
	case agent.Prompt:
		r.prompted(event, wasIdle && facts.FromPeer, facts.Awaited)
	case agent.ToolStarting:
		r.LastCall = describe(event.Tool)
		r.Running = keepLast(append(r.Running, Call{event.Tool.ID, r.LastCall}), MaxListed)
		if event.Tool.Command {
			r.Commands = keepLast(append(r.Commands, subjectOf(event.Tool)), MaxListed)
		}
	case agent.DialogOpened:
		r.Dialog = describe(event.Tool)
	case agent.ToolFinished:
		r.Running = slices.DeleteFunc(r.Running, func(call Call) bool { return call.ID == event.Tool.ID })
		r.LastCall, r.Dialog = describe(event.Tool), ""
		r.Changed(event.Tool.Writes...)
	case agent.TurnInterrupted:
		r.Interrupted(facts.Now)
	case agent.TurnEnding, agent.TurnFailed:
		// A turn that a reminder keeps going has not ended.
		if r.Turn == agent.Idle {
			r.end(event, facts.Now)
		}
	}
}

func (r *Record) open(event *agent.Event, now time.Time) {
	r.Running, r.LastCall, r.Dialog, r.Tasks = nil, "", "", nil
	another := r.Conversation != "" && r.Conversation != event.Conversation
	if r.Conversation = event.Conversation; event.Continues != "" && event.Kind != agent.ConversationCleared {
		// The terminal that the conversation has left is still where its user sees it.
		r.Terminal.Attach = event.Terminal.Attach
		return
	}
	r.Since, r.Ending, r.Terminal = now, "", event.Terminal
	if another || event.Kind == agent.ConversationCleared {
		r.LastPrompt, r.LastWords, r.LastTurn = "", "", TurnEnd{}
	}
}

func (r *Record) prompted(event *agent.Event, forPeer, awaited bool) {
	if r.Dialog = ""; r.Terminal.Pane == "" && r.Terminal.Attach == "" {
		r.Terminal = event.Terminal
	}
	if event.Woken && !forPeer && r.Running != nil {
		return // It has joined the turn in hand.
	}
	r.Running, r.LastCall = nil, ""
	if forPeer {
		r.ForPeer, r.Awaited = true, awaited
	} else if !event.Woken {
		r.ForPeer, r.Ending, r.LastPrompt = false, "", fit(event.Prompt, MaxWords)
	}
}

func (r *Record) end(event *agent.Event, now time.Time) {
	forPeer := r.ForPeer && !r.Awaited
	r.ForPeer, r.Running, r.LastCall, r.Dialog, r.Tasks = false, nil, "", "", nil
	for _, task := range keepLast(event.Tasks, MaxListed) {
		r.Tasks = append(r.Tasks, fit(task, MaxSubject))
	}
	r.LastTurn = TurnEnd{Words: fit(event.LastWords, MaxWords), Failed: event.Kind == agent.TurnFailed}
	var ending Need
	switch {
	case event.Kind == agent.TurnFailed:
		ending = Failure
	case LastQuestion(event.LastWords) != "":
		ending = Question
	case !forPeer && len(r.Tasks) == 0:
		ending = Finished
	}
	// Answering a peer does not undo what the user has yet to see.
	if forPeer && ending == "" && r.Ending != "" {
		return
	}
	r.Ending, r.Ended, r.LastWords = ending, now, r.LastTurn.Words
}

// Interrupted ends a turn for which no hook has run. Its user was there to do that.
func (r *Record) Interrupted(at time.Time) {
	r.Turn, r.Since, r.ForPeer, r.Running, r.LastCall, r.Dialog = agent.Idle, at, false, nil, "", ""
	r.LastTurn = TurnEnd{Interrupted: true}
}

// Changed adds files to those that the session has changed.
func (r *Record) Changed(paths ...string) {
	for _, path := range keepLast(paths, MaxFiles) {
		if path != "" && len(path) <= 4096 {
			r.Files = keepLast(append(slices.DeleteFunc(r.Files, func(other string) bool { return other == path }), path), MaxFiles)
		}
	}
}

// StartedJob adds a job to those that the session has started.
func (r *Record) StartedJob(id string) { r.Jobs = keepLast(append(r.Jobs, id), MaxListed) }

// Seen records that the user has come back to the session. A question or a failure still waits for their reply.
func (r *Record) Seen() {
	if r.Ending == Finished {
		r.Ending = ""
	}
}

// Doing says in a few words what a client with that activity is at work on, or "".
func (r *Record) Doing(now agent.Activity) string {
	switch {
	case now == agent.Idle && len(r.Tasks) > 0:
		return "in the background: " + strings.Join(r.Tasks, "; ")
	case now == agent.Idle:
		return ""
	case len(r.Running) > 0:
		return r.Running[len(r.Running)-1].Text
	case r.LastCall != "":
		return "thinking, after " + r.LastCall
	}
	return "thinking"
}

func keepLast[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }

func subjectOf(tool agent.Tool) string {
	return strings.Join(strings.Fields(fit(tool.Subject, MaxSubject)), " ")
}

func describe(tool agent.Tool) string {
	name := text.Head(cmp.Or(tool.Own, tool.Name), 100)
	if tool.Subject == "" {
		return name
	}
	return name + ": " + subjectOf(tool)
}

// fit masks text and bounds it. It keeps both ends, since a question or a verdict comes last.
func fit(words string, limit int) string {
	words = strings.TrimSpace(words)
	// Masking sees far more than is kept, so that a cut does not part a secret from its name.
	if margin := 8 * limit; len(words) > 2*margin {
		words = text.Head(words, margin) + "\n" + text.Tail(words, margin)
	}
	if words = secret.MaskCommand(words); len(words) <= limit {
		return words
	}
	const gap = " … "
	return text.Head(words, limit/2) + gap + text.Tail(words, limit/2-len(gap))
}
