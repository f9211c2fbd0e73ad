package wake

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// world plays a client, its mailbox and its waiters. The client may refuse or drop whatever it is given, and a process
// may die after any step.
type world struct {
	state State
	now   time.Time
	count int

	inbox     []string
	delivered map[string]bool
	// flagged is the mailbox's durable mark on offered mail, and handed says that a message has been written out.
	flagged, handed map[string]bool
	// seen is what the model has really been given. The transcript shows exactly that.
	seen map[string]bool
	// queued are the wakes that the client has yet to act on.
	queued [][]string
	inTurn bool
	idleAt time.Time
	// waiters have all been started, and may wrongly believe that they are the one.
	waiters []string
}

func (w *world) step(t *rapid.T, event Event) Actions {
	var actions Actions
	w.state, actions = Step(w.state, event, w.now)
	for _, id := range actions.Deliver {
		if !w.seen[id] {
			t.Fatalf("%s is delivered by %T, though the model never got it", id, event)
		}
		w.deliver(id)
	}
	return actions
}

func (w *world) deliver(id string) {
	w.delivered[id] = true
	w.inbox = slices.DeleteFunc(w.inbox, func(other string) bool { return other == id })
}

func (w *world) hand(t *rapid.T, id string) {
	if w.handed[id] && !w.flagged[id] {
		t.Fatalf("%s is handed over again without its flag", id)
	}
	w.handed[id] = true
}

// review is what every process does first.
func (w *world) review(t *rapid.T) {
	for _, offer := range w.state.Offers {
		if !slices.Contains(w.inbox, offer.ID) {
			w.step(t, Gone{ids(offer.ID)})
		} else if offer.Stage != Sent && w.seen[offer.ID] {
			w.step(t, Proven{ids(offer.ID)})
		}
	}
}

func (w *world) offer(t *rapid.T, route Route, waiter string) []string {
	e := found(route, w.inbox...)
	e.Waiter = waiter
	offered := w.step(t, e).Offer
	for _, id := range offered {
		w.hand(t, id)
		w.flagged[id] = true
	}
	w.step(t, Offered{route, offered, e.WakesPerHour})
	return offered
}

func (w *world) show(names []string) {
	for _, id := range names {
		w.seen[id] = true
	}
}

// prompt runs the hook for a prompt that carries these messages, and then lets the client take or refuse it.
func (w *world) prompt(t *rapid.T, route Route, carried []string, refused bool) {
	w.review(t)
	midTurn := w.state.InTurn()
	w.step(t, Prompted{ByUser: route == WithUsersPrompt, Watched: true})
	carried = append(slices.Clone(carried), w.offer(t, route, "")...)
	w.step(t, Taken{IDs: carried, MidTurn: midTurn})
	if !refused {
		w.show(carried)
		w.inTurn = true
	} else if !w.inTurn {
		w.idleAt = w.now
	}
}

func (w *world) modelRan(t *rapid.T) {
	if !w.inTurn {
		t.Skip("no turn runs")
	}
	w.review(t)
	w.step(t, ModelRan{})
}

func (w *world) look(t *rapid.T, waiter string) (woke bool) {
	w.review(t)
	if !w.inTurn {
		w.step(t, SeenIdle{At: w.idleAt})
	}
	offered := w.offer(t, ByWake, waiter)
	if len(offered) > 0 {
		w.queued = append(w.queued, offered)
	}
	return len(offered) > 0
}

func (w *world) startWaiter(t *rapid.T) {
	w.count++
	w.waiters = append(w.waiters, fmt.Sprint("w", w.count))
	w.step(t, WaiterStarted{w.waiters[len(w.waiters)-1]})
}

func (w *world) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"mail comes": func(*rapid.T) {
			w.count++
			w.inbox = append(w.inbox, fmt.Sprint("m", w.count))
		},
		"time passes": func(t *rapid.T) {
			w.now = w.now.Add(rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second, 3 * time.Second, 2 * time.Hour}).Draw(t, "pause"))
		},
		"a waiter starts": w.startWaiter,
		"the waiters look": func(t *rapid.T) {
			for i, waiter := range w.waiters {
				if w.look(t, waiter) && i < len(w.waiters)-1 {
					t.Fatalf("%s wakes the client beside a newer waiter", waiter)
				}
			}
		},
		"the client takes a wake": func(t *rapid.T) {
			if len(w.queued) == 0 {
				t.Skip("no wake is queued")
			}
			carried := w.queued[0]
			if w.queued = w.queued[1:]; !rapid.Bool().Draw(t, "dropped") {
				w.prompt(t, WithWakesPrompt, carried, rapid.Bool().Draw(t, "refused"))
			}
		},
		"the user types": func(t *rapid.T) { w.prompt(t, WithUsersPrompt, nil, rapid.Bool().Draw(t, "refused")) },
		"a tool finishes": func(t *rapid.T) {
			w.modelRan(t)
			w.step(t, ToolFinished{})
			if offered := w.offer(t, AfterTool, ""); !rapid.Bool().Draw(t, "the hook dies") {
				w.step(t, Taken{IDs: offered})
				w.show(offered)
			}
		},
		"a call finds mail": func(t *rapid.T) {
			if w.modelRan(t); len(w.inbox) == 0 {
				return
			}
			id := w.inbox[0]
			if w.step(t, CallFound{ID: id}).Verdict == Take {
				w.hand(t, id)
				w.show(ids(id))
				w.deliver(id)
				w.step(t, ListenEnded{true, 3})
			}
		},
		"a dialog opens": func(t *rapid.T) {
			w.modelRan(t)
			w.step(t, DialogOpened{})
		},
		"the turn ends": func(t *rapid.T) {
			w.modelRan(t)
			w.step(t, TurnEnding{})
			w.inTurn, w.idleAt = false, w.now
		},
		"the user presses Esc": func(*rapid.T) { w.inTurn, w.idleAt = false, w.now },
		"the user clears": func(t *rapid.T) {
			w.review(t)
			w.step(t, Began{})
			w.inTurn, w.idleAt = false, w.now
		},
	}
}

// For any order of events: nothing is delivered that the model did not get, nothing is repeated without its flag, only
// one waiter wakes the client, and whatever is left reaches the model with the user's next prompt.
func TestAnyOrderOfEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{now: epoch, delivered: map[string]bool{}, flagged: map[string]bool{}, handed: map[string]bool{}, seen: map[string]bool{}}
		for range 3 {
			t.Repeat(w.actions())
			// The state goes through its file, as between processes.
			stored, _ := json.Marshal(w.state)
			if w.state = (State{}); json.Unmarshal(stored, &w.state) != nil {
				t.Fatalf("%s can't be read back", stored)
			}
		}

		w.inTurn, w.idleAt, w.queued = false, w.now, nil
		w.now = w.now.Add(lostAfter)
		w.startWaiter(t)
		if w.look(t, w.waiters[len(w.waiters)-1]) {
			w.prompt(t, WithWakesPrompt, w.queued[0], false)
		}
		w.prompt(t, WithUsersPrompt, nil, false)
		if w.modelRan(t); len(w.inbox) > 0 || len(w.state.Offers) > 0 {
			t.Fatalf("%v never reached the model, in the state %+v", w.inbox, w.state)
		}
	})
}
