package peers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// ListHint is the next step after a name that leads nowhere.
const ListHint = "`bridge peers` (mesh_peers) lists the sessions."

// named returns the session of ours that has or last had the name, or nil.
func (r Registry) named(name string) *Session {
	return r.indexed(r.Dir.NameIndex(name), hasName(name))
}

// Resolve finds a session by its exact id, else by its name in any letter case, else by what its client is called.
// It may be a stopped one.
func (r Registry) Resolve(idOrName string) (*Session, error) {
	if validRemoteName(idOrName) {
		return r.resolveRemote(idOrName)
	} else if CheckName(idOrName) != nil {
		if matches := r.byClientName(idOrName); len(matches) > 0 {
			return theOneNamed(idOrName, matches)
		}
		return nil, fault.New(fault.InvalidArgument, `"%s" is no session's id or name`, text.Excerpt(idOrName, 80)).WithHint(ListHint)
	}
	if session, err := r.Get(idOrName); !statedir.Missing(err) {
		if err != nil {
			return nil, fault.New(fault.Failed, "%w", err).WithHint("Start that session again.")
		}
		return session, nil
	}
	// Mostly the index is right, and this is on the path of every message.
	if owner, err := r.Get(statedir.ReadLine(r.Dir.NameIndex(idOrName))); err == nil && hasName(idOrName)(owner) && !owner.Hidden {
		return r.preferTitled(owner)
	}
	owner := r.named(idOrName)
	if owner == nil || owner.Stopped() {
		owner = cmp.Or(r.search(hasName(idOrName)), owner)
	}
	if owner != nil && !owner.Stopped() && !owner.Hidden {
		if statedir.ReadLine(r.Dir.NameIndex(owner.Name)) != owner.ID {
			r.MendIndexes(owner)
		}
		return r.preferTitled(owner)
	}
	// Only foreign sessions are in no index.
	var matches []*Session
	var names []string
	for _, session := range r.List() {
		if !session.Kind.Traits().Ours && strings.EqualFold(session.Name, idOrName) {
			matches = append(matches, session)
		} else if !session.Hidden {
			names = append(names, session.Name)
		}
	}
	if len(matches) == 0 {
		matches = r.byClientName(idOrName)
	}
	switch stopped := r.Recall(idOrName); {
	case len(matches) > 0:
		return theOneNamed(idOrName, matches)
	case stopped != nil:
		return stopped, nil
	case owner != nil:
		return owner, nil
	}
	return nil, fault.New(fault.NotFound, "there is no session %s", idOrName).WithHint("%s"+ListHint, text.DidYouMean(idOrName, names))
}

// preferTitled returns the session that has a name, unless that is away and the user has given a live client the same
// name. It refuses to guess between two such clients.
func (r Registry) preferTitled(owner *Session) (*Session, error) {
	titled := func(s *Session) bool { return strings.EqualFold(fitName(s.Title), owner.Name) }
	if (owner.Automatic && titled(owner)) || (owner.Kind.Traits().HasHooks && r.State(owner) == Away) {
		if live := slices.DeleteFunc(r.byClientName(owner.Name), func(s *Session) bool { return !titled(s) }); len(live) > 0 {
			return theOneNamed(owner.Name, live)
		}
	}
	return owner, nil
}

// byClientName returns the live sessions whose clients go by that name: their user's for them, or their own.
func (r Registry) byClientName(name string) []*Session {
	return slices.DeleteFunc(r.withClients(), func(session *Session) bool {
		status, _ := session.ClientStatus()
		title := session.Title
		if status.Title != "" {
			title = status.Title
		}
		known := slices.ContainsFunc([]string{title, fitName(title), status.Name}, func(alias string) bool {
			return alias != "" && strings.EqualFold(alias, name)
		})
		return !known || r.State(session) == Away
	})
}

func theOneNamed(name string, matches []*Session) (*Session, error) {
	if len(matches) > 1 {
		return nil, fault.New(fault.Ambiguous, "several sessions are named %s: %s", text.Excerpt(name, 80), Labels(matches)).WithHint("Use one of their ids.")
	}
	return matches[0], nil
}

// Labels lists sessions for an error's message.
func Labels(sessions []*Session) string {
	const most = 20
	var labels []string
	for _, session := range sessions {
		labels = append(labels, session.Label())
	}
	if slices.Sort(labels); len(labels) > most {
		labels = append(labels[:most], fmt.Sprintf("and %d more", len(labels)-most))
	}
	return strings.Join(labels, ", ")
}
