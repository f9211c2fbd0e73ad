package codex

import (
	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
)

// audience decides which of a daemon's threads a person is looking at. Only those are clients, and can be woken.
// The daemon keeps a thread for a minute after its user has left, and would run a paid turn in it that nobody sees.
type audience struct {
	threads map[string]*followed
	report  func(*agent.Event)
	// inspect asks the daemon about a thread, and onShown hears of each that becomes a client.
	inspect func(id string) (*followed, bool)
	onShown func(*followed)
}

// followed is a thread that a terminal has opened.
type followed struct {
	thread
	// terminal is the process that opened it last. It is empty if that had ended by the time we looked.
	terminal proc.ID
	// shown says that it is the thread that its terminal has turned to last.
	shown bool
}

func (t *followed) terminalRuns() bool {
	return t.terminal.PID != 0 && t.terminal.Life() == proc.Running
}

func (t *followed) event(kind agent.EventKind) *agent.Event {
	return &agent.Event{Kind: kind, Conversation: t.ID, Folder: t.Folder}
}

func (a *audience) apply(news change) {
	t := a.threads[news.Thread]
	switch {
	case news.Status.Type == "notLoaded":
		if delete(a.threads, news.Thread); t != nil {
			a.report(t.event(agent.ClientEnded))
		}
	case t != nil && t.shown && t.terminalRuns():
		a.publish(t, news.Status)
	default:
		a.reconsider(t, news)
	}
}

// reconsider is for a thread that is not known to be shown. It is once a terminal opens it, or a turn begins in it.
func (a *audience) reconsider(known *followed, news change) {
	t, ours := a.inspect(news.Thread)
	if !ours {
		if known != nil {
			a.report(known.event(agent.ClientEnded))
		}
		return
	}
	a.threads[t.ID] = t
	turnedTo := known == nil || !known.terminal.Is(t.terminal) || (t.Status.active() && !known.Status.active())
	if !t.terminalRuns() || !turnedTo {
		// The hooks of a turn that goes on unseen take its session back, so this is said again when that ends.
		a.report(t.event(agent.ClientEnded))
		return
	}
	opening := t.event(agent.ConversationStarted)
	t.shown, opening.Terminal = true, terminalOf(t.terminal)
	for _, other := range a.threads {
		if other == t || !other.shown || !other.terminal.Is(t.terminal) {
			continue
		}
		other.shown = false
		if t.Preview == "" && t.Folder == other.Folder && !other.Status.active() {
			// This is /new, after which the session keeps its name.
			opening.Kind, opening.Continues = agent.ConversationCleared, other.ID
			defer a.report(other.event(agent.ClientEnded))
		} else {
			a.report(other.event(agent.ClientEnded))
		}
	}
	a.report(opening)
	a.publish(t, t.Status)
	a.onShown(t)
}

func (a *audience) publish(t *followed, status threadStatus) {
	if status.Type == "" {
		return
	}
	// No hook runs for a turn that an error ends.
	if status.Type == "systemError" && t.Status.active() {
		failure := t.event(agent.TurnFailed)
		failure.LastWords = "The turn has ended with an error."
		a.report(failure)
	}
	changed := t.event(agent.StatusChanged)
	t.Status, changed.Status = status, status.neutral()
	a.report(changed)
}
