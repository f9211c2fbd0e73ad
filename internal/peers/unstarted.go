package peers

import (
	"context"
	"os"
	"slices"
	"strings"

	"session-bridge/internal/statedir"
)

// This file is the life of a session that nobody started. It is made for an attended client so that peers can reach
// that, and it is removed without a trace if nobody does.

// Announce returns the session of who's client, and makes an unstarted one if there is none. The new client inherits
// an earlier unstarted session of its folder if mail waits there, and otherwise only its name.
func (r Registry) Announce(ctx context.Context, who Identity) (*Session, error) {
	lock, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if session := r.OfClient(who.Client); session != nil {
		return session, nil
	} else if r.SignedOff(who.Client) {
		return nil, NotStarted()
	}
	title := r.titleOf(who, nil)
	n, err := r.nameForAnnouncing(who, title)
	if err != nil {
		return nil, err
	}
	session := n.inherited
	if session != nil {
		err = r.takeOver(who, session, nil)
	} else {
		session = &Session{}
		err = r.create(who, session, n.name)
	}
	if err != nil {
		return nil, r.Dir.Explain(err)
	}
	session.Unstarted, session.Automatic, session.NameFollowsTitle = true, true, true
	session.Title, session.Summary, session.Share = title, "", []string{}
	if err := r.giveName(session, n); err != nil {
		return nil, err
	}
	return session, r.save(session)
}

func (r Registry) nameForAnnouncing(who Identity, title string) (naming, error) {
	var withMail []*Session
	for _, session := range r.InFolder(who.Folder) {
		if session.Unstarted && r.State(session) == Away && !r.discard(session) && r.hasMail(session) {
			withMail = append(withMail, session)
		}
	}
	c := r.byTitle("", who.Folder, title)
	c.inherits = func(holder *Session) bool { return holder.Unstarted && r.hasMail(holder) }
	// A client that its user has named does not take mail that was meant for another name.
	if title == "" && len(withMail) > 0 {
		first := max(0, slices.IndexFunc(withMail, func(s *Session) bool { return strings.EqualFold(s.Name, c.name) }))
		return naming{name: withMail[first].Name, inherited: withMail[first]}, nil
	}
	return r.chooseName(c)
}

// Used reports whether a session has ever had mail or has a connection.
func (r Registry) Used(session *Session) bool {
	// A message that moves between two folders can hide from one look.
	for range 2 {
		for _, folder := range []string{r.Dir.Session(session.ID), r.Dir.History(session.ID)} {
			for _, name := range statedir.Names(folder) {
				if name != callsFolder && len(statedir.Names(folder+"/"+name)) > 0 {
					return true
				}
			}
		}
	}
	return false
}

// callsFolder holds peers' calls while they run, which leave nothing.
const callsFolder = "calls"

// CallsFolder is where peers put their calls for a session's resident process.
func (r Registry) CallsFolder(id string) string { return r.Dir.Session(id, callsFolder) }

// hasMail reports whether a session's next client would have something to read.
func (r Registry) hasMail(session *Session) bool {
	filled := func(parts ...string) bool { return len(statedir.SomeNames(r.Dir.Session(session.ID, parts...), 1)) > 0 }
	holders := statedir.Names(r.Dir.Session(session.ID, "held"))
	return filled("inbox") || filled("taken") || slices.ContainsFunc(holders, func(holder string) bool { return filled("held", holder) })
}

// Discard removes an unstarted session that has never been used, if should agrees once the lock is held.
// It reports whether the session is gone.
func (r Registry) Discard(ctx context.Context, id string, should func(*Session) bool) bool {
	lock, err := r.lock(ctx)
	if err != nil {
		return false
	}
	defer lock.Release()
	session, err := r.Get(id)
	return statedir.Missing(err) || (err == nil && should(session) && r.discard(session))
}

// discard is Discard for a caller that holds the lock.
func (r Registry) discard(session *Session) bool {
	if !session.Unstarted || r.Used(session) {
		return false
	}
	// Only an empty inbox can be removed, so a message that comes just now either keeps the session or is refused.
	if err := os.Remove(r.Dir.Session(session.ID, "inbox")); err != nil && !statedir.Missing(err) {
		return false
	}
	_ = os.RemoveAll(r.Dir.Session(session.ID))
	r.forget(session)
	// The name leads again to the stopped session that had it, whose history the next one will show.
	if len(session.Earlier) > 0 {
		if last := r.Recall(session.Earlier[len(session.Earlier)-1]); last != nil && !statedir.Exists(r.Dir.NameIndex(last.Name)) {
			_ = r.Dir.Write(r.Dir.NameIndex(last.Name), []byte(last.ID+"\n"))
		}
	}
	return true
}
