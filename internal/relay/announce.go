package relay

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/gitdir"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// announcer keeps this host's presence current. Only the outbound goroutine uses it, but for the atomic fields.
type announcer struct {
	*link
	// wanted asks for a presence out of turn, for a host that has just come.
	wanted atomic.Bool
	// editorOf names a folder's live editor, as watchEditors last saw it.
	editorOf atomic.Pointer[func(folder string) string]

	revision  uint64
	last      presence
	published time.Time
}

func (l *link) cardOf(session *peers.Session) card {
	shared := l.Shared()
	return card{
		ID: session.ID, Name: session.Name, Project: session.ProjectName, Folder: session.Folder, Summary: session.Summary, Unlisted: session.Hidden || session.Stopped(),
		Share: slices.DeleteFunc(slices.Clone(session.Share), func(group string) bool { return !slices.Contains(shared, group) }),
	}
}

// list describes this host's own sessions as they are now.
func (a *announcer) list() presence {
	roster := presence{Format: wireFormat, Folder: a.folderID, Link: a.id, At: time.Now(), Sessions: []entry{}}
	ids, err := statedir.List(a.Dir.Sessions())
	roster.Partial = err != nil && !statedir.Missing(err)
	slices.Sort(ids)
	for _, id := range ids {
		if session, err := a.registry.Get(id); err == nil && session.Kind.Traits().Local && !session.Unstarted {
			roster.Sessions = append(roster.Sessions, a.describe(session))
		} else if err != nil && !statedir.Missing(err) {
			// Leaving it out would say that it has stopped.
			roster.Sessions = append(roster.Sessions, entry{card: card{ID: id, Unlisted: true}})
		}
	}
	return roster
}

func (a *announcer) describe(session *peers.Session) entry {
	e := entry{card: a.cardOf(session), RemoteStatus: peers.RemoteStatus{State: a.registry.State(session), Pending: boxOf(a.Dir, session).Pending()}}
	if session.Folder != "" {
		e.Branch = gitdir.Branch(session.WorkingFolder())
	}
	a.Mesh.AddActivity(&e.RemoteStatus, session, slices.Contains(e.Share, mesh.ShareActivity))
	if editorOf := a.editorOf.Load(); editorOf != nil && slices.Contains(e.Share, mesh.ShareEditor) {
		e.Editor = (*editorOf)(session.Folder)
	}
	if e.WakesByHook = e.State == peers.Listening && !a.registry.Taken(session.ID, peers.Listener); e.WakesByHook {
		for _, id := range a.registry.Invited(session.ID) {
			if peer, err := a.registry.Get(id); err == nil {
				e.WakesFor = append(e.WakesFor, peer.Host())
			}
		}
		e.WakesFor = slices.Compact(slices.Sorted(slices.Values(e.WakesFor)))
	}
	return e
}

// watchEditors has a goroutine of its own, since a busy editor is slow to answer and must not hold up mail.
func (a *announcer) watchEditors(ctx context.Context) {
	every(ctx, 5*time.Second, func() {
		if slices.Contains(a.Shared(), mesh.ShareEditor) {
			a.editorOf.Store(new(a.EditorNames()))
		}
	})
}

func (a *announcer) differs(roster presence) bool {
	return !reflect.DeepEqual(roster.Sessions, a.last.Sessions)
}

// publish stores a roster, if it is news or a heartbeat is due.
func (a *announcer) publish(ctx context.Context, roster presence) error {
	if !a.wanted.Swap(false) && !a.differs(roster) && time.Since(a.published) < heartbeat {
		return nil
	}
	data, err := a.fit(roster)
	if err != nil {
		return err
	}
	if a.revision == 0 {
		a.revision, err = a.presence.Create(ctx, a.Host, data)
	} else {
		a.revision, err = a.presence.Update(ctx, a.Host, data, a.revision)
	}
	if err != nil {
		a.contested = errors.Is(err, jetstream.ErrKeyExists)
		return err
	}
	if a.published.IsZero() {
		a.status.connected()
		a.report("connected", "Connected to %s as the host %s. Other hosts see its sessions as NAME@%[2]s.", a.Access.Server(), a.Host)
	}
	a.last, a.published = roster, time.Now()
	return nil
}

// keepAlive repeats the last roster if a heartbeat is due, during a long run of mail.
func (a *announcer) keepAlive(ctx context.Context) error {
	if a.published.IsZero() || time.Since(a.published) < heartbeat {
		return nil
	}
	return a.publish(ctx, a.last)
}

// fit encodes as much of a roster as the server takes in one message.
func (a *announcer) fit(roster presence) ([]byte, error) {
	for {
		data, err := text.JSONLine(roster)
		if err != nil || len(data) <= a.payloadRoom() || len(roster.Sessions) == 0 {
			return data, err
		}
		roster.Sessions, roster.Partial = roster.Sessions[:len(roster.Sessions)*3/4], true
	}
}

// leave tells other hosts that this one is going, so that they need not wait for missed heartbeats.
func (a *announcer) leave() {
	if a.published.IsZero() || a.contested {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	a.last.Left = true
	if data, err := a.fit(a.last); err == nil {
		_, _ = a.presence.Put(ctx, a.Host, data)
	}
}
