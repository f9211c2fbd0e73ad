package mesh

import (
	"context"
	"errors"
	"os"
	"time"

	"session-bridge/internal/audit"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
)

const (
	// A sweep that had more than largeSweep files to look at is not repeated within sweepPause.
	largeSweep = 200
	sweepPause = 10 * time.Minute
	day        = 24 * time.Hour
)

// Sweep ends our sessions that have expired, and prunes old history and what
// dead processes have left. It never touches a foreign session. What it can't do now, a later one does.
func (m *Mesh) Sweep(ctx context.Context) {
	stamp := m.Dir.SweepStamp()
	if age := time.Since(statedir.ModTime(stamp)); age >= 0 && age < sweepPause {
		return
	}
	settings, now := m.Settings(), time.Now()
	daysAgo := func(days int) time.Time { return now.Add(-time.Duration(days) * day) }
	files := 0
	for _, id := range statedir.Names(m.Dir.Histories()) {
		files += 1 + m.sweepSession(ctx, id, daysAgo(settings.ExpireDays), daysAgo(settings.HistoryDays))
	}
	statedir.RemoveOlder(m.Dir.Temp(), now.Add(-statedir.TempMaxAge))
	statedir.RemoveOlder(m.Dir.QuarantineFolder(), daysAgo(settings.HistoryDays))
	audit.Log{Dir: m.Dir}.Prune(daysAgo(settings.AuditDays))
	m.Registry.SweepClients()
	if files > largeSweep {
		_ = statedir.Touch(stamp)
	}
}

// sweepSession returns how many files of history the session keeps.
func (m *Mesh) sweepSession(ctx context.Context, id string, unusedSince, historySince time.Time) int {
	session := m.Registry.Recall(id)
	if session == nil || !session.Kind.Traits().Ours {
		// What we recorded about a foreign session's questions.
		left := mailbox.Open(m.Dir, mailbox.Owner{ID: id}).Prune(historySince)
		_ = os.Remove(m.Dir.History(id, "outcomes"))
		_ = os.Remove(m.Dir.History(id))
		return left
	}
	away := func(session *peers.Session) bool { return m.Registry.State(session) == peers.Away }
	if session.Unstarted && away(session) && m.Registry.Discard(ctx, id, away) {
		return 0
	}
	box := m.boxOf(session)
	expired := func(session *peers.Session) bool { return m.Registry.Expired(session, unusedSince) }
	if session.Stopped() {
		// A stop may have been cut short.
		if closed, err := box.Close(ctx, mailbox.ReasonStopped, 0); err != nil || len(closed.Stuck) > 0 {
			return 0
		}
	} else if expired(session) {
		_, _ = m.memberOf(session).end(ctx, mailbox.ReasonExpired, expired)
	} else {
		m.Registry.MendIndexes(session)
		statedir.RemoveOlder(m.Registry.CallsFolder(id), time.Now().Add(-statedir.TempMaxAge))
	}
	left := box.Prune(historySince)
	if stopped, _ := time.Parse(time.RFC3339, session.StoppedAt); session.Stopped() && left == 0 && stopped.Before(historySince) {
		m.Registry.Forget(ctx, session)
	}
	return left
}

// Inspect sets aside the bad files in all of our inboxes, mends the indexes, and returns the errors of the manifests that can't be read.
func (m *Mesh) Inspect() (broken []error) {
	for _, id := range m.Registry.IDs() {
		if session, err := m.Registry.Get(id); errors.Is(err, peers.ErrBroken) {
			broken = append(broken, err)
		} else if err == nil && session.Kind.Traits().Runnable() {
			m.Registry.MendIndexes(session)
			(&Member{session, m, mailbox.Open(m.Dir, ownerOf(session))}).handleAllControl()
		}
	}
	return broken
}
