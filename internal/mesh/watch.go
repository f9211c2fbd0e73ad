package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/wake"
)

// This file tells when a peer's work has come to an end. It only reads, and costs the peer nothing.

// WatchEvent is what has ended a watch.
type WatchEvent string

// The events. Pending is no end: it says that the news will wake the watcher.
const (
	Finished WatchEvent = "finished"
	Blocked  WatchEvent = "blocked"
	Failed   WatchEvent = "failed"
	Away     WatchEvent = "away"
	Stopped  WatchEvent = "stopped"
	Pending  WatchEvent = "pending"
)

// Watched is how a peer's work stands. Its words and files are empty unless it shares its activity.
type Watched struct {
	Event      WatchEvent `json:"event"`
	SessionID  string     `json:"sessionId"`
	Name       string     `json:"name"`
	LastWords  string     `json:"lastWords"`
	Files      []string   `json:"files"`
	WaitingFor string     `json:"waitingFor"`

	folder      string
	interrupted bool
	// since tells one dialog from the next.
	since time.Time
}

// unrecordedEnd is how long the hooks' record may say busy of a client that calls itself idle.
const unrecordedEnd = 3 * time.Second

// passingDialog is how long a dialog between turns must stay to count. A client shows some of its own accord, such as
// a tip at its start, and closes them when a wake comes.
const passingDialog = 10 * time.Second

// workStatus tells whether a peer's work has ended, and how.
func (m *Mesh) workStatus(id, watcher string) Watched {
	peer := m.Registry.Recall(id)
	if peer == nil {
		return Watched{Event: Stopped, SessionID: id, Name: id, Files: []string{}}
	}
	// Mail leaves the inbox only once its turn has begun, so it is read before the state.
	hasMail := m.hasWakingMail(peer, nil)
	view, recent := m.view(peer, watcher), m.recent(peer)
	w := Watched{Event: Pending, SessionID: id, Name: peer.Name, LastWords: view.LastWords, Files: []string{}, folder: view.ProjectPath}
	if peer.Kind.Traits().HasHooks && m.seesActivity(&view) {
		w.LastWords, w.Files = recent.LastTurn.Words, append(w.Files, recent.Files...)
	}
	if view.Host != "" {
		status := m.Registry.RemoteStatusOf(peer)
		hasMail, recent.LastTurn.Interrupted = hasMail || status.Working, status.Interrupted
		if status.Wordless {
			w.LastWords = ""
		}
	}
	switch inTurn := cmp.Or(recent.Turn, agent.Idle) != agent.Idle; {
	case view.State == peers.Stopped:
		w.Event = Stopped
	case view.State == peers.Away:
		w.Event = Away
	case view.Reason == peers.AtDialog && !inTurn && time.Since(view.Since) < passingDialog:
	case view.State == peers.Blocked:
		w.Event, w.WaitingFor, w.since = Blocked, cmp.Or(view.WaitingFor, view.Reason), view.Since
	case view.State == peers.Busy, view.State == peers.Unknown, inTurn && time.Since(view.Since) < unrecordedEnd:
	case hasMail && m.staysAsleep(peer):
		w.Event, w.WaitingFor, w.since = Blocked, cmp.Or(view.Reason, "it can't be woken for its mail"), view.Since
	case hasMail, m.worksInBackground(peer):
	case recent.LastTurn.Failed, view.Host != "" && view.Need == activity.Failure:
		w.Event = Failed
	default:
		if w.Event, w.interrupted = Finished, inTurn || recent.LastTurn.Interrupted; w.interrupted {
			w.LastWords = ""
		}
	}
	if (w.Event == Finished || w.Event == Failed) && peer.Kind.Traits().HasHooks && m.seesActivity(&view) {
		w.Files = append([]string{}, m.ChangedFiles(context.Background(), peer)...)
	}
	return w
}

// hasWakingMail reports whether mail that is worth a turn waits for a session, leaving out the ids in except.
func (m *Mesh) hasWakingMail(session *peers.Session, except []string) bool {
	member := m.memberOf(session)
	for message := range member.box.Waiting() {
		if member.worthATurn(message) && member.wakesFor(message) && !slices.Contains(except, message.ID) {
			return true
		}
	}
	// A script that answers questions has no turns, so what it holds is its work.
	return member.box.HandingOverWakingMail() || (!session.Kind.Traits().HasHooks && member.box.Held() > 0)
}

// longestWaiterStart is how long after its last hook a client may be without a waiter and still get one.
const longestWaiterStart = 30 * time.Second

// staysAsleep reports whether an agent's client will see none of its mail before its user's next prompt.
func (m *Mesh) staysAsleep(session *peers.Session) bool {
	if !session.Kind.Traits().HasHooks || session.Client == nil {
		return false
	}
	state := m.memberOf(session).wakeState()
	if neverWakes(session) || m.Settings().WakesPerHour == 0 || !state.Wakeable() {
		return true
	}
	var stalled []string
	for _, offer := range state.Offers {
		if offer.Stage == wake.Stalled {
			stalled = append(stalled, offer.ID)
		} else if offer.Stage != wake.Lost && time.Since(offer.At) <= longestWaiterStart {
			// Only a waiter finds an offer lost, so an old one proves no turn to be coming.
			return false
		}
	}
	if stalled != nil && !m.hasWakingMail(session, stalled) {
		return true
	}
	return m.Registry.State(session) == peers.Idle && !state.Since.IsZero() && time.Since(state.Since) > longestWaiterStart
}

// worksInBackground reports whether a session has work going on whose end will begin a turn.
func (m *Mesh) worksInBackground(session *peers.Session) bool {
	return len(m.recent(session).Tasks) > 0 || m.memberOf(session).awaitsOwnWork()
}

// watchable resolves a peer for watching. A stopped one is no error, but an event.
func (m *Mesh) watchable(ctx context.Context, idOrName string) (*peers.Session, error) {
	peer, err := m.resolve(idOrName)
	if err != nil {
		return nil, err
	}
	if me, err := m.own(ctx); err == nil && me.ID == peer.ID {
		return nil, fault.New(fault.InvalidArgument, "%s is this session itself", peer.Label()).WithHint("Name another one. " + peers.ListHint)
	} else if !peer.Kind.Traits().Ours {
		return nil, fault.New(fault.Unsupported, "%s belongs to the bash plugin or another program, which doesn't show what it is doing", peer.Label()).
			WithHint("Ask it to answer when it is done: `bridge ask` (mesh_ask).")
	}
	return peer, nil
}

// AwaitEnd blocks until a peer's work has ended. It needs no session. timeout is 0 for no limit.
func (m *Mesh) AwaitEnd(ctx context.Context, idOrName string, timeout time.Duration) (w Watched, err error) {
	peer, err := m.watchable(ctx, idOrName)
	if err != nil {
		return Watched{}, err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	folders := []string{m.Dir.Session(peer.ID), m.boxOf(peer).Inbox()}
	if peer.StatusDir != "" && statedir.Exists(peer.StatusDir) {
		folders = append(folders, peer.StatusDir)
	}
	err = m.await(ctx, true, func(bool) (progress, error) {
		if w = m.workStatus(peer.ID, m.SessionID()); w.Event == Pending {
			return nothing, nil
		}
		return done, nil
	}, folders...)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fault.New(fault.Timeout, "%s has not finished within %s: %s", peer.Name, text.Duration(timeout), m.whyPending(peer)).
			WithHint("`bridge peers %s` (mesh_peers) shows what it is doing.", peer.Name)
	} else if errors.Is(err, context.Canceled) {
		err = fault.New(fault.Cancelled, "stopped watching %s", peer.Name).WithHint("It was not disturbed.")
	}
	return w, err
}

func (m *Mesh) whyPending(peer *peers.Session) string {
	switch state := m.Registry.State(peer); {
	case state != peers.Busy && m.worksInBackground(peer):
		return "its background work goes on"
	case state != peers.Busy && m.hasWakingMail(peer, nil):
		return "it has mail to read"
	default:
		return "it is " + string(state)
	}
}

// Describe words the event, with the headline on the first line. It must be escaped before it is shown.
func (w Watched) Describe() string {
	const mostFiles = 30
	headline := map[WatchEvent]string{
		Finished: "has finished.", Failed: "has lost its turn to an error.", Away: "is away: its client has ended.", Stopped: "has stopped.",
		Blocked: "is blocked, and needs its user: " + text.Excerpt(w.WaitingFor, activity.MaxSubject), Pending: "is at work.",
	}[w.Event]
	if w.interrupted {
		headline = "was interrupted by its user."
	}
	lines := []string{w.Name + " " + headline}
	if w.Event == Pending || w.Event == Blocked {
		return lines[0]
	}
	var files []string
	for _, file := range w.Files[max(0, len(w.Files)-mostFiles):] {
		files = append(files, text.Excerpt(strings.TrimPrefix(file, w.folder+"/"), 200))
	}
	if earlier := len(w.Files) - mostFiles; earlier > 0 {
		files = append(files, fmt.Sprintf("and %d earlier", earlier))
	}
	if files != nil {
		lines = append(lines, fmt.Sprintf("Changed in %s: %s", text.Line(w.folder), strings.Join(files, ", ")))
	}
	if w.LastWords != "" {
		lines = append(lines, "Its last words: "+w.LastWords)
	}
	return strings.Join(lines, "\n")
}
