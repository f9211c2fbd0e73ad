package peers

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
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
	// Implicit is a start by ask or send. It takes no session over, and in a shell makes one that keeps out of the way.
	Implicit bool
	// Spare is the id of a session that must not be taken over.
	Spare string
}

// Origin is how a start came by its session.
type Origin string

// The origins.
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
	name, holder, err := r.chooseName(who, options, current)
	if err != nil {
		return nil, "", err
	}
	session, origin := current, Existing
	switch {
	case holder != nil:
		session, origin = holder, TakenOver
		err = r.takeOver(who, session, current)
	case current == nil:
		session, origin = &Session{ProjectName: filepath.Base(who.Folder), Folder: who.Folder, StartedAt: now(), Share: options.DefaultShare, Implicit: true}, Created
		err = r.create(who, session, name)
	case r.resumes(who, session):
		err = r.attach(who, session)
	}
	if err != nil {
		return nil, "", r.Dir.Explain(err)
	}
	session.Name, session.Implicit = name, session.Implicit && options.Implicit && who.Kind == Shell
	if options.ShareNothing {
		session.Share = []string{}
	}
	if options.Summary != nil {
		session.Summary = *options.Summary
	}
	if err := r.Dir.Write(r.namePath(name), []byte(session.ID+"\n")); err != nil {
		return nil, "", err
	}
	r.MarkUsed(session.ID)
	return session, origin, r.save(session)
}

// startsAgain returns the session that a start would only update, or nil.
func (r Registry) startsAgain(who Identity, name string) (*Session, error) {
	if who.Explicit != "" || who.Kind != Shell {
		session, err := r.lookUp(who)
		switch {
		case !fault.Is(err, fault.NotStarted) || who.Explicit != "":
			return session, err
		case who.Client == nil:
			return nil, fault.New(fault.ReadOnly, "Claude Code's process is hidden from this shell, so no session in %s can be tied to it", r.Dir).
				WithHint("This is the Bash sandbox: use the MCP tools (mesh_start, mesh_ask, mesh_send).")
		}
		return nil, nil
	}
	shells := slices.DeleteFunc(r.shellsIn(who.Folder), func(s *Session) bool {
		return name != "" && !s.Implicit && !strings.EqualFold(s.Name, name)
	})
	if len(shells) == 0 {
		return nil, nil
	}
	return theOnly(shells)
}

// chooseName returns the session's name, and the away session to take over for it, if any.
func (r Registry) chooseName(who Identity, options StartOptions, current *Session) (string, *Session, error) {
	if options.Name == "" && current != nil && !current.Implicit {
		return current.Name, nil, nil
	}
	base := cmp.Or(options.Name, FitName(filepath.Base(who.Folder)))
	candidates := []string{base}
	if branch := gitdir.Branch(who.Folder); branch != "" {
		candidates = append(candidates, withSuffix(base, FitName(branch)))
	}
	for number := 2; ; number++ {
		name := candidates[0]
		candidates = append(candidates[1:], withSuffix(base, strconv.Itoa(number)))
		// An id wins over a name, so it would make this one unreachable.
		holder, _ := r.Get(name)
		if holder == nil {
			holder = r.named(name)
		}
		switch {
		case holder == nil, holder.Stopped(), current != nil && holder.ID == current.ID, holder.Implicit && (!options.Implicit || who.Kind != Shell):
			return name, nil, nil
		case !options.Implicit && who.Explicit == "" && holder.ID != options.Spare && holder.Folder == who.Folder && strings.EqualFold(holder.Name, name) && r.State(holder) == Away:
			return name, holder, nil
		case options.Name != "":
			return "", nil, fault.New(fault.InvalidArgument, "the name %s is taken by %s, which is %s in %s", name, holder.ID, r.State(holder), holder.Folder).
				WithHint("Choose another name, or end that session with `bridge stop --session %s`.", holder.ID)
		}
	}
}

func (r Registry) takeOver(who Identity, session, previous *Session) error {
	if previous != nil && runs(who.Client, previous) {
		previous.Client, previous.Conversations = nil, nil
		if err := r.save(previous); err != nil {
			return err
		}
	}
	session.Former, session.Conversations = session.AllConversations(), nil
	session.Context++
	return r.attach(who, session)
}

func (r Registry) create(who Identity, session *Session, name string) error {
	for session.ID = newID(); statedir.Exists(r.Dir.Session(session.ID)) || statedir.Exists(r.Dir.History(session.ID)) || r.named(session.ID) != nil; {
		session.ID = newID()
	}
	if earlier := r.named(name); earlier != nil && earlier.Stopped() && earlier.Folder == who.Folder {
		session.Earlier = append(slices.DeleteFunc(earlier.Earlier, func(id string) bool { return r.Recall(id) == nil }), earlier.ID)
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
	if err := statedir.Touch(filepath.Join(r.folderIndex(who.Folder), session.ID)); err != nil {
		return err
	}
	if err := statedir.SyncFolder(r.Dir.Sessions()); err != nil {
		return err
	}
	return r.attach(who, session)
}
