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

// ownerOfName returns the session that a name would lead to, unless that has stopped. An id wins over a name.
func (r Registry) ownerOfName(name string) *Session {
	owner, _ := r.Get(name)
	if owner == nil {
		owner = r.named(name)
	}
	// An entry that a power cut has taken must not let two sessions have one name.
	if owner == nil || owner.Stopped() {
		return r.search(hasName(name))
	}
	return owner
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
		owner := r.ownerOfName(name)
		if owner == nil || owner.ID == c.id || (owner.Hidden && !c.hidden) {
			break
		}
		state, byName := r.State(owner), strings.EqualFold(owner.Name, name)
		if byName && state == Away && owner.Folder == c.folder && c.inherits != nil && c.inherits(owner) {
			result.inherited = owner
			break
		}
		// A name that nobody asked for is not kept from a start, nor reserved for a client that has ended.
		if byName && !c.hidden && ((owner.Unstarted && c.chosen) || r.GivesUpName(owner)) {
			result.displaced = owner
			break
		}
		if c.exact {
			return result, fault.New(fault.InvalidArgument, "the name %s is taken by %s, which is %s in %s", name, owner.ID, state, owner.Folder).
				WithHint("Choose another name, or end that session with `bridge stop --session %s`.", owner.ID)
		}
	}
	return result, nil
}

// GivesUpName reports whether any other session may take this one's name.
func (r Registry) GivesUpName(owner *Session) bool {
	return owner.Hidden || (owner.Automatic && r.State(owner) == Away && !r.hasMail(owner))
}

// giveName makes the name lead to the session. The caller holds the lock, and saves the session.
func (r Registry) giveName(session *Session, n naming) error {
	if n.displaced != nil {
		for name := range candidates(defaultName(n.displaced.Title, n.displaced.Folder), n.displaced.Folder) {
			if !strings.EqualFold(name, n.name) && r.ownerOfName(name) == nil {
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
		r.unlink(r.Dir.NameIndex(session.Name), session.ID)
	}
	session.Name = n.name
	return r.Dir.Write(r.Dir.NameIndex(n.name), []byte(session.ID+"\n"))
}

// Retitle records the name that the user has given the session's client. With NameFollowsTitle, it renames the session.
func (r Registry) Retitle(ctx context.Context, session *Session, title string) (*Session, error) {
	if title = fitTitle(title); title == "" || title == session.Title {
		return session, nil
	}
	return r.Update(ctx, session.ID, func(session *Session) error {
		if session.Title = title; !session.NameFollowsTitle {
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
	owner := r.ownerOfName(name)
	return claimant{id: id, folder: folder, name: name, chosen: fitName(title) != "" && owner != nil && owner.Title == ""}
}
