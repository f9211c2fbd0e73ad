package peers

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"
	"strconv"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
)

// defaultName is the name that the user gave the client, else the folder's.
func defaultName(title, folder string) string {
	return cmp.Or(fitName(title), FitName(filepath.Base(folder)))
}

// candidates yields base, then base with the folder's branch, then base with 2, 3 and so on.
func candidates(base, folder string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(base) {
			return
		}
		if branch := gitdir.Branch(folder); branch != "" && !yield(withSuffix(base, FitName(branch))) {
			return
		}
		for number := 2; yield(withSuffix(base, strconv.Itoa(number))); {
			number++
		}
	}
}

// holderOf returns the session that a name would lead to, unless that has stopped. An id wins over a name.
func (r Registry) holderOf(name string) *Session {
	holder, _ := r.Get(name)
	if holder == nil {
		holder = r.named(name)
	}
	// An entry that a power cut has taken must not let two sessions have one name.
	if holder == nil || holder.Stopped() {
		return r.search(hasName(name))
	}
	return holder
}

// claimant is a session that wants a name.
type claimant struct {
	// id is "" for a session that has yet to be made.
	id     string
	folder string
	// name is the one that it wants most. With exact, no other will do.
	name  string
	exact bool
	// hidden is a shell session that only ask or send makes. It takes no name from anybody.
	hidden bool
	// chosen says that a person has asked for the session or its name, which unstarted sessions then give up.
	chosen bool
	// inherits, if set, reports whether the claimant may take over an away session of its folder that has the name.
	inherits func(*Session) bool
}

// naming is a name, and what must be done to have it.
type naming struct {
	name string
	// inherited is the away session to take over, and displaced the session that needs another name.
	inherited, displaced *Session
}

// chooseName finds the best name that the claimant can have. The caller holds the lock.
func (r Registry) chooseName(c claimant) (result naming, err error) {
	for name := range candidates(c.name, c.folder) {
		result.name = name
		holder := r.holderOf(name)
		if holder == nil || holder.ID == c.id || (holder.Implicit && !c.hidden) {
			break
		}
		state, byName := r.State(holder), strings.EqualFold(holder.Name, name)
		if byName && state == Away && holder.Folder == c.folder && c.inherits != nil && c.inherits(holder) {
			result.inherited = holder
			break
		}
		// A name that nobody asked for is not kept from a start, nor reserved for a client that has ended.
		if byName && !c.hidden && ((holder.Unstarted && c.chosen) || r.GivesUpName(holder)) {
			result.displaced = holder
			break
		}
		if c.exact {
			return result, fault.New(fault.InvalidArgument, "the name %s is taken by %s, which is %s in %s", name, holder.ID, state, holder.Folder).
				WithHint("Choose another name, or end that session with `bridge stop --session %s`.", holder.ID)
		}
	}
	return result, nil
}

// GivesUpName reports whether any other session may take this one's name.
func (r Registry) GivesUpName(holder *Session) bool {
	return holder.Implicit || (holder.Automatic && r.State(holder) == Away && !r.hasMail(holder))
}

// giveName makes the name lead to the session. The caller holds the lock, and saves the session.
func (r Registry) giveName(session *Session, n naming) error {
	if n.displaced != nil {
		for name := range candidates(defaultName(n.displaced.Title, n.displaced.Folder), n.displaced.Folder) {
			if !strings.EqualFold(name, n.name) && r.holderOf(name) == nil {
				if err := r.giveName(n.displaced, naming{name: name}); err != nil {
					return err
				}
				break
			}
		}
		if err := r.save(n.displaced); err != nil {
			return err
		}
	}
	if session.Name != "" && !strings.EqualFold(session.Name, n.name) {
		r.unlink(r.namePath(session.Name), session.ID)
	}
	session.Name = n.name
	return r.Dir.Write(r.namePath(n.name), []byte(session.ID+"\n"))
}

// Retitle records the name that the user has given the session's client. A session with a default name takes it.
func (r Registry) Retitle(ctx context.Context, session *Session, title string) (*Session, error) {
	if title = fitTitle(title); title == "" || title == session.Title {
		return session, nil
	}
	return r.Update(ctx, session.ID, func(session *Session) error {
		if session.Title = title; !session.DefaultName {
			return nil
		}
		n, err := r.chooseName(r.byTitle(session.ID, session.Folder, title))
		if err != nil {
			return err
		}
		return r.giveName(session, n)
	})
}

// byTitle claims a default name. A title wins over a folder's name, but not over the same title of another client.
func (r Registry) byTitle(id, folder, title string) claimant {
	name := defaultName(title, folder)
	holder := r.holderOf(name)
	return claimant{id: id, folder: folder, name: name, chosen: fitName(title) != "" && holder != nil && holder.Title == ""}
}
