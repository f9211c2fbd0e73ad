package peers

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
)

// StartOptions are what a start changes. Whatever is unset stays as it is.
type StartOptions struct {
	Name    string
	Summary *string
	// DefaultShare is what a new session shares.
	DefaultShare []string
	// ShareNothing needs no approval, unlike sharing more.
	ShareNothing bool
	// Implicit is a start by ask or send. It takes no session over, and makes a Hidden or an Automatic one.
	Implicit bool
	// Spare is the id of a session that must not be taken over.
	Spare string
}

// Origin is how a start came by its session.
type Origin string

// The origins. Starting an unstarted session counts as creating it.
const (
	Created   Origin = "created"
	Existing  Origin = "existing"
	TakenOver Origin = "takenOver"
)

// Start returns who's session, making one or taking an away one over if need be.
func (r Registry) Start(ctx context.Context, who Identity, options StartOptions) (*Session, Origin, error) {
	if options.Name != "" {
		if err := CheckName(options.Name); err != nil {
			return nil, "", err
		}
	}
	lock, err := r.lock(ctx)
	if err != nil {
		return nil, "", err
	}
	defer lock.Release()

	current, err := r.startsAgain(who, options.Name)
	if err != nil {
		return nil, "", err
	}
	title := r.titleOf(who, current)
	n, err := r.nameForStart(who, options, current, title)
	if err != nil {
		return nil, "", err
	}
	session, origin := current, Existing
	switch {
	case n.inherited != nil:
		session, origin = n.inherited, TakenOver
		err = r.takeOver(who, session, current)
	case current == nil:
		session, origin = &Session{Share: options.DefaultShare, Hidden: true, Automatic: true}, Created
		err = r.create(who, session, n.name)
	case r.resumes(who, session):
		err = r.attach(who, session)
	}
	if err != nil {
		return nil, "", r.Dir.Explain(err)
	}
	if session.Unstarted {
		session.Unstarted, session.Share = false, options.DefaultShare
		if origin == Existing {
			origin = Created
		}
	}
	hooked := session.Kind.Traits().HasHooks
	session.Hidden = session.Hidden && options.Implicit && who.Kind == Shell
	session.Automatic = session.Automatic && options.Implicit && hooked
	session.NameFollowsTitle = options.Name == "" && hooked && (session.NameFollowsTitle || origin != Existing)
	session.Title = title
	if options.ShareNothing {
		session.Share = []string{}
	}
	if options.Summary != nil {
		session.Summary = *options.Summary
	}
	if err := r.giveName(session, n); err != nil {
		return nil, "", err
	}
	r.MarkUsed(session.ID)
	return session, origin, r.save(session)
}

// startsAgain returns the session that a start would only update, or nil.
func (r Registry) startsAgain(who Identity, name string) (*Session, error) {
	if who.Explicit != "" || who.Kind.Traits().HasClient {
		session, err := r.lookUp(who)
		switch {
		case !fault.Is(err, fault.NotStarted) || who.Explicit != "":
			return session, err
		case who.Client == nil:
			return nil, fault.New(fault.ReadOnly, "the agent's process is hidden from this shell, so no session in %s can be tied to it", r.Dir).
				WithHint("This is the Bash sandbox: use the MCP tools (mesh_start, mesh_ask, mesh_send).")
		}
		return nil, nil
	}
	shells := slices.DeleteFunc(r.shellsIn(who.Folder), func(s *Session) bool {
		return name != "" && !s.Hidden && !strings.EqualFold(s.Name, name)
	})
	if len(shells) == 0 {
		return nil, nil
	}
	return theOnly(shells)
}

func (r Registry) nameForStart(who Identity, options StartOptions, current *Session, title string) (naming, error) {
	c := claimant{
		folder: who.Folder, name: cmp.Or(options.Name, defaultName(title, who.Folder)), exact: options.Name != "",
		hidden: options.Implicit && who.Kind == Shell, chosen: !options.Implicit,
	}
	if current != nil {
		c.id = current.ID
		// Only a start on purpose looks for a better name than an unstarted session has.
		if !c.exact && !current.Hidden && (!current.Unstarted || options.Implicit || who.Explicit != "") {
			return naming{name: current.Name}, nil
		}
	}
	if !options.Implicit && who.Explicit == "" {
		c.inherits = func(holder *Session) bool { return holder.ID != options.Spare && (!holder.Unstarted || r.Used(holder)) }
	}
	return r.chooseName(c)
}

// takeOver gives who's client an away session, in place of the one that it had.
func (r Registry) takeOver(who Identity, session, previous *Session) error {
	if previous != nil && who.Client.Same(previous.Client) {
		previous.Client, previous.Conversations = nil, nil
		if err := r.save(previous); err != nil {
			return err
		}
	}
	session.Former, session.Conversations, session.WorksIn = session.AllConversations(), nil, ""
	session.Context++
	// What the earlier client has written is not the new one's to share.
	_ = os.Remove(r.RecentPath(session.ID))
	if err := r.endRelations(session.ID); err != nil {
		return err
	}
	return r.attach(who, session)
}

// create makes a new session's id and folders. The caller holds the lock, names the session and saves it.
func (r Registry) create(who Identity, session *Session, name string) error {
	for session.ID = newID(); statedir.Exists(r.Dir.Session(session.ID)) || statedir.Exists(r.Dir.History(session.ID)) || r.named(session.ID) != nil; {
		session.ID = newID()
	}
	session.ProjectName, session.Folder, session.StartedAt = cmp.Or(session.ProjectName, filepath.Base(who.Folder)), who.Folder, now()
	if last := r.named(name); last != nil && last.Folder == who.Folder && (last.Stopped() || last.Unstarted) {
		session.Earlier = slices.DeleteFunc(last.Earlier, func(id string) bool { return r.Recall(id) == nil })
		if last.Stopped() {
			session.Earlier = append(session.Earlier, last.ID)
		}
	}
	// The bash plugin expects an outbox. Ours stays empty, since its clean-up would delete history kept there.
	folders := []string{
		r.Dir.Session(session.ID, "inbox"), r.Dir.Session(session.ID, "outbox"),
		r.Dir.History(session.ID, "received"), r.Dir.LockFiles(),
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, statedir.DirMode); err != nil {
			return err
		}
	}
	if err := statedir.Touch(filepath.Join(r.Dir.FolderIndex(who.Folder), session.ID)); err != nil {
		return err
	}
	if err := statedir.SyncFolder(r.Dir.Sessions()); err != nil {
		return err
	}
	return r.attach(who, session)
}
