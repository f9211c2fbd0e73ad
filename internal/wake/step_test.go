package wake

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"session-bridge/internal/agent"
)

var epoch = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// A script's lines are events, pauses, and the actions that the event before them must have asked for.
type script []any

func ids(names ...string) []string { return names }

func found(route Route, names ...string) MailFound {
	e := MailFound{Route: route, Waiter: "w", WakesPerHour: 3, QuietWakes: 4}
	for _, name := range names {
		e.Mail = append(e.Mail, Mail{ID: name})
	}
	return e
}

// idleNow stands for a status that says idle, written at that point of the script.
type idleNow struct{}

// seenIdle stands for a look at that status, with these questions open.
type seenIdle []string

func woke(names ...string) script {
	return script{WaiterStarted{"w"}, Offered{ByWake, names, 3}, WaiterStarted{"w"}}
}

func wokenTurn(names ...string) script {
	return script{woke(names...), Prompted{Watched: true}, Taken{IDs: names}}
}

func held(id string, why HoldReason) Actions { return Actions{Held: []Held{{id, why}}} }

func told(why Silence, id string) Actions { return Actions{Tell: []Notice{{id, why}}} }

type player struct {
	t         *testing.T
	state     State
	actions   Actions
	now, idle time.Time
	lastEvent Event
}

func (p *player) play(lines script) {
	for _, line := range lines {
		switch line := line.(type) {
		case script:
			p.play(line)
		case time.Duration:
			p.now = p.now.Add(line)
		case idleNow:
			p.idle = p.now
		case seenIdle:
			p.play(script{SeenIdle{At: p.idle, Open: line}})
		case Event:
			before, _ := json.Marshal(p.state)
			next, actions := Step(p.state, line, p.now)
			if after, _ := json.Marshal(p.state); string(after) != string(before) {
				p.t.Fatalf("%T changed the state that it was given", line)
			}
			p.state, p.actions, p.lastEvent = next, actions, line
		case Actions:
			if !reflect.DeepEqual(p.actions, line) {
				p.t.Fatalf("after %#v\ngot  %+v\nwant %+v", p.lastEvent, p.actions, line)
			}
		case func(State) bool:
			if !line(p.state) {
				p.t.Fatalf("after %#v the state is %+v", p.lastEvent, p.state)
			}
		default:
			panic(fmt.Sprintf("%T is no line", line))
		}
	}
}

func notWakeable(s State) bool { return !s.Wakeable() }

// notes is a look at notes that were written this long after the script began.
func notes(written ...time.Duration) MailFound {
	e := found(ByWake)
	for i, after := range written {
		e.Mail = append(e.Mail, Mail{ID: fmt.Sprint("n", i), NoteSince: epoch.Add(after)})
	}
	return e
}

var scripts = map[string]script{
	"notes that arrive together share a wake": {
		WaiterStarted{"w"}, notes(0), held("n0", Gathering),
		gatherTime, notes(0, gatherTime), Actions{Held: []Held{{"n0", Gathering}, {"n1", Gathering}}},
		gatherTime, notes(0, gatherTime), Actions{Offer: ids("n0", "n1")},
	},
	"a stream of notes, a question, or a clock that was set back ends the gathering": {
		WaiterStarted{"w"}, MailFound{Route: ByWake, Waiter: "w", WakesPerHour: 3, Mail: append(notes(0).Mail, Mail{ID: "q"})}, Actions{Offer: ids("n0", "q")},
		notes(time.Hour), Actions{Offer: ids("n0")},
		longestGathering, notes(0, longestGathering), Actions{Offer: ids("n0", "n1")},
	},
	"a note waits for the prompt of a wake that is on its way": {
		woke("q"), gatherTime, notes(0), held("n0", Gathering), longestGathering, notes(0), Actions{Offer: ids("n0")},
	},
	"an asker hears nothing while background work goes on": {
		TurnEnding{Open: ids("q"), Working: true}, Actions{Remind: ids("q")},
		TurnEnding{Open: ids("q"), Working: true}, Actions{},
		Prompted{}, TurnEnding{Open: ids("q")}, told(EndedTurn, "q"),
	},
	"a wake is made once, and delivers when the model has run": {
		WaiterStarted{"w"}, found(ByWake, "q"), Actions{Offer: ids("q")},
		woke("q"), found(ByWake, "q"), held("q", AlreadyOffered),
		ModelRan{}, Actions{},
		Prompted{}, Taken{IDs: ids("q")}, Actions{},
		ModelRan{}, Actions{Deliver: ids("q")},
	},
	"a waiter that has woken its client, or been replaced, is dismissed": {
		WaiterStarted{"w"}, Offered{ByWake, ids("a"), 3}, found(ByWake, "b"), Actions{Dismiss: true},
		WaiterStarted{"w"}, WaiterStarted{"next"}, found(ByWake, "b"), Actions{Dismiss: true},
	},
	"a waiter goes once its client has stopped the server for good": {
		time.Minute, ServerMissing{}, Actions{}, ServerStopped{}, ServerMissing{}, Actions{}, restartTime, ServerMissing{}, Actions{Dismiss: true},
	},
	"mail that wakes nobody joins a turn": {
		WaiterStarted{"w"},
		MailFound{Route: ByWake, Waiter: "w", WakesPerHour: 3, Mail: []Mail{{ID: "n", Hold: SilentType}}}, held("n", SilentType),
		MailFound{Route: AfterTool, Mail: []Mail{{ID: "n", Hold: SilentType}, {ID: "r", Hold: OtherReader}}}, Actions{Offer: ids("n"), Held: []Held{{"r", OtherReader}}},
		MailFound{Route: ByWake, Waiter: "w", Mail: []Mail{{ID: "q"}}}, held("q", WakingOff),
	},
	"a wake in the middle of a turn needs the transcript": {
		woke("q"), Prompted{}, Taken{IDs: ids("q"), MidTurn: true},
		ModelRan{}, Actions{}, Proven{ids("q")}, Actions{Deliver: ids("q")},
	},
	"without a transcript, the turn's next event must do": {
		woke("q"), Prompted{}, Taken{IDs: ids("q"), MidTurn: true}, ModelRan{NoTranscript: true}, Actions{Deliver: ids("q")},
	},
	"a question that is proven after its turn has ended is given up": {
		woke("q"), Prompted{}, Taken{IDs: ids("q"), MidTurn: true}, TurnEnding{},
		Proven{ids("q")}, Actions{Deliver: ids("q"), Tell: []Notice{{"q", EndedTurn}}},
	},
	"a refused wake waits for the user's prompt": {
		wokenTurn("q"), idleNow{}, seenIdle{}, Actions{},
		idleFor, seenIdle{}, told(RefusedWake, "q"), notWakeable,
		found(ByWake, "q", "next"), Actions{Offer: ids("next"), Held: []Held{{"q", AwaitsUser}}},
		Prompted{ByUser: true, Watched: true}, found(WithUsersPrompt, "q"), Actions{Offer: ids("q")},
		Offered{Route: WithUsersPrompt, IDs: ids("q")}, Taken{IDs: ids("q")},
		ModelRan{}, Actions{Deliver: ids("q")}, State.Wakeable,
	},
	"a wake may be refused before our hook has run": {
		idleNow{}, time.Minute, wokenTurn("q"), idleFor, seenIdle{}, Actions{}, lostAfter, seenIdle{}, told(RefusedWake, "q"),
		idleNow{}, time.Second, Prompted{ByUser: true}, lostAfter, seenIdle{}, func(s State) bool { return !s.InTurn() },
	},
	"a prompt right after a refused wake is no proof of that wake": {
		wokenTurn("q"), Prompted{ByUser: true, Watched: true}, ModelRan{}, Actions{},
	},
	"a later prompt brings a refused wake's mail": {
		wokenTurn("q"), 2 * flushTime, Prompted{ByUser: true, Watched: true}, found(WithUsersPrompt, "q"), Actions{Offer: ids("q")},
	},
	"an interrupted turn tells its askers once": {
		wokenTurn("q"), ModelRan{}, DialogOpened{}, time.Minute, idleNow{}, idleFor,
		seenIdle{"q"}, told(Interrupted, "q"), seenIdle{"q"}, Actions{},
		Prompted{ByUser: true}, TurnEnding{Open: ids("q")}, Actions{},
	},
	"a prompt at a dialog shows that the user has said no": {
		DialogOpened{}, Prompted{Watched: true, Open: ids("q")}, told(Interrupted, "q"),
	},
	"a status from before the turn says nothing about it": {
		idleNow{}, time.Minute, Prompted{ByUser: true}, time.Minute, seenIdle{"q"}, Actions{}, State.InTurn,
	},
	"a lost wake is tried once more": {
		idleNow{}, woke("q"), idleFor, seenIdle{}, found(ByWake, "q"), held("q", AlreadyOffered),
		lostAfter, seenIdle{}, found(ByWake, "q"), Actions{Offer: ids("q")},
		woke("q"), lostAfter, seenIdle{}, told(LostWake, "q"), found(ByWake, "q"), held("q", AwaitsUser),
	},
	"the user's prompt repeats a wake only if its loss would go unnoticed": {
		woke("q"), Prompted{ByUser: true, Watched: true}, found(WithUsersPrompt, "q"), held("q", AlreadyOffered),
		Prompted{ByUser: true}, found(WithUsersPrompt, "q"), Actions{Offer: ids("q")},
	},
	"a cleared conversation gives up its questions, and gets unproven mail again": {
		wokenTurn("n"), Began{Forgotten: ids("q")}, told(ClearedMemory, "q"), found(ByWake, "n"), Actions{Offer: ids("n")},
	},
	"a model is reminded once": {
		TurnEnding{Open: ids("q")}, Actions{Remind: ids("q")}, State.InTurn,
		TurnEnding{Open: ids("q")}, told(EndedTurn, "q"), TurnEnding{Open: ids("q")}, Actions{},
	},
	"a model that waits for an answer of its own is reminded a turn later": {
		TurnEnding{Open: ids("q"), Asking: true}, Actions{}, TurnEnding{Open: ids("q"), Asking: true}, Actions{Remind: ids("q")},
	},
	"a failed turn tells its askers": {TurnFailed{ids("q")}, told(FailedTurn, "q")},
	"a question in a background call's result outlasts the turn in hand": {
		CallFound{ID: "q", Question: true}, TurnEnding{Open: ids("q")}, Actions{},
		Prompted{}, TurnEnding{Open: ids("q")}, Actions{Remind: ids("q")},
	},
	"a call announces what a wake is bringing, and gives it if asked again": {
		woke("q"), CallFound{ID: "q"}, Actions{Verdict: Announce}, CallFound{ID: "q"}, Actions{Verdict: Take},
	},
	"a call leaves what the model has": {
		wokenTurn("q"), CallFound{ID: "q"}, Actions{Verdict: Leave}, CallFound{ID: "q", Awaited: true}, Actions{Verdict: Take},
	},
	"the waiter stays out of a listen loop": {
		WaiterStarted{"w"}, ToolFinished{}, ListenEnded{true, 3}, found(ByWake, "q"), held("q", ModelIsInListen),
		longestLoopGap, found(ByWake, "q"), Actions{Offer: ids("q")},
		ListenEnded{true, 3}, TurnEnding{}, found(ByWake, "q"), Actions{Offer: ids("q")},
	},
	"waking pauses at the limit, until the user's prompt": {
		woke("a"), 2 * time.Hour, woke("b"), woke("c"), State.Wakeable, ListenEnded{true, 3}, notWakeable,
		Reporting{}, Actions{ShowPause: true}, Reporting{}, Actions{},
		2 * time.Hour, Prompted{}, found(ByWake, "d"), held("d", WakingPaused), found(AfterTool, "d"), held("d", WakingPaused),
		Prompted{ByUser: true}, found(ByWake, "d"), Actions{Offer: ids("d")},
	},
	"a wake asks for a tool call before the agent's limit": {
		woke("a"), found(ByWake, "b"), Actions{Offer: ids("b")},
		woke("b"), found(ByWake, "c"), Actions{Offer: ids("c"), Nudge: true},
		ToolFinished{}, found(ByWake, "c"), Actions{Offer: ids("c")},
	},
	"the user sees each message once": {
		Exchanged{"a"}, Exchanged{"a"}, CallFound{ID: "b"}, Reporting{}, Actions{Show: ids("a", "b")}, Reporting{}, Actions{},
	},
	"a subagent's tool closes its dialog": {
		SubagentRan{}, func(s State) bool { return !s.InTurn() },
		DialogOpened{true}, State.InTurn, SubagentRan{}, func(s State) bool { return !s.InTurn() },
		Prompted{}, DialogOpened{true}, SubagentRan{}, func(s State) bool { return s.Turn == agent.Busy },
	},
}

func TestScripts(t *testing.T) {
	for name, lines := range scripts {
		t.Run(name, func(t *testing.T) { (&player{t: t, now: epoch}).play(lines) })
	}
}
