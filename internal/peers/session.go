// Package peers knows who is here: manifests, names, identity and liveness.
//
// Anybody may read at any time. Whoever changes a manifest or an index holds
// the registry's lock. Indexes are hints, checked against the manifest.
package peers

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/agent"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Session is a session's manifest.
type Session struct {
	ID          string `json:"sessionId"`
	ProjectName string `json:"projectName"`
	Folder      string `json:"projectPath"`
	StartedAt   string `json:"startedAt"`
	StoppedAt   string `json:"stoppedAt,omitempty"`

	Name    string   `json:"name"`
	Kind    Kind     `json:"kind"`
	Summary string   `json:"summary,omitempty"`
	Share   []string `json:"share"`

	// These three say how far a session has come from being made in passing to being started on purpose:
	//
	//	made by                          Hidden  Unstarted  Automatic
	//	an ask or send in a shell          x
	//	an agent's hooks                           x          x
	//	an agent's ask or send, or spawn                      x
	//	a start, connect or listen

	// Hidden keeps a session out of lists, and lets any other take its name. A stand-in for such a session is hidden too.
	Hidden bool `json:"implicit,omitempty"`
	// Unstarted limits what a session shares, and has it removed with its client unless it has been used.
	// It is stored under Hidden's key, which hides it from 1.0.0.
	Unstarted bool `json:"-"`
	// Automatic lets another session take this one's name while it is away and has no mail.
	Automatic bool `json:"automatic,omitempty"`

	// Title is the name that the user has given the client.
	Title string `json:"title,omitempty"`
	// NameFollowsTitle says that no start has given the session a name, so that a new Title renames it.
	NameFollowsTitle bool `json:"defaultName,omitempty"`
	// WorksIn is set while the client works in another folder than the session's, such as a worktree that it has entered.
	WorksIn string `json:"worksIn,omitempty"`
	// Client is the one whose end makes the session away. It is nil after a clean end, and for a shell.
	Client *agent.Client `json:"client,omitempty"`
	// Conversations are those that resume this session, the current one last.
	Conversations []string `json:"conversations,omitempty"`
	// Former are the conversations of clients from which the session was taken over. They can only be forked.
	Former []string `json:"formerConversations,omitempty"`
	// ConfigDir and StatusDir are copied from agent.Identity.
	ConfigDir string `json:"claudeConfig,omitempty"`
	StatusDir string `json:"claudeRecords,omitempty"`
	// Context counts the times that the session has lost its memory, to a takeover or /clear.
	Context int `json:"context,omitempty"`
	// Earlier are stopped sessions of the same name and folder, whose history this one shows.
	Earlier []string `json:"earlier,omitempty"`
	// Address is the session that a Remote one stands in for.
	Address *Address `json:"address,omitempty"`
}

// Conversation is the id of the session's current conversation, or "".
func (s *Session) Conversation() string {
	if len(s.Conversations) == 0 {
		return ""
	}
	return s.Conversations[len(s.Conversations)-1]
}

// AllConversations lists the latest conversations that the session has had, in any client, the current one last.
func (s *Session) AllConversations() []string {
	all := slices.Concat(s.Former, s.Conversations)
	return all[max(0, len(all)-2*maxConversations):]
}

// WorkingFolder is where the session works now.
func (s *Session) WorkingFolder() string { return cmp.Or(s.WorksIn, s.Folder) }

// Label is the name with the id, for a sentence.
func (s *Session) Label() string { return s.Name + " (" + s.ID + ")" }

// Stopped reports whether the session has ended for good.
func (s *Session) Stopped() bool { return s.StoppedAt != "" }

// manifest adds what the bash plugin expects of the file.
type manifest struct {
	Session
	Format        int      `json:"format"`
	LastHeartbeat string   `json:"lastHeartbeat"`
	Status        string   `json:"status"`
	Capabilities  []string `json:"capabilities"`
}

func (s *Session) encode() ([]byte, error) {
	// The bash plugin's clean-up deletes a session whose heartbeat is old, and
	// one whose path equals its own folder. A future date and a final slash prevent both.
	file := manifest{*s, statedir.FormatVersion, "2999-01-01T00:00:00Z", "active", []string{"query", "context-dump", "conversation"}}
	file.Hidden = s.Hidden || s.Unstarted
	file.Folder = strings.TrimSuffix(s.Folder, "/") + "/"
	data, err := json.Marshal(file)
	return append(data, '\n'), err
}

// ParseManifest reads the manifest in the folder named id.
func ParseManifest(id string, data []byte) (*Session, error) {
	var file struct {
		Session
		Format int `json:"format"`
	}
	if err := json.Unmarshal(text.FromFile(data), &file); err != nil {
		return nil, err
	}
	s := &file.Session
	if s.ID == "" {
		return nil, errors.New("it has no sessionId")
	}
	s.ID, s.Earlier = id, slices.DeleteFunc(s.Earlier, func(id string) bool { return !statedir.SafeName(id) })
	if s.Folder != "" {
		s.Folder = filepath.Clean(s.Folder)
		s.ProjectName = cmp.Or(s.ProjectName, filepath.Base(s.Folder))
	}
	if file.Format == statedir.FormatVersion && s.standsIn() {
		return s, nil
	}
	if CheckName(s.Name) != nil {
		s.Name = FitName(cmp.Or(s.ProjectName, id))
	}
	if file.Format != statedir.FormatVersion || !s.Kind.Traits().Runnable() {
		*s = Session{ID: id, ProjectName: s.ProjectName, Folder: s.Folder, StartedAt: s.StartedAt, Name: s.Name, Summary: s.Summary, Kind: Foreign}
	} else if s.Hidden && s.Kind.Traits().HasHooks {
		s.Hidden, s.Unstarted, s.Automatic = false, true, true
	}
	return s, nil
}
