package relay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// What the relay keeps on the server, and for how long.
const (
	mailStream     = "BRIDGE_MAIL"
	presenceBucket = "BRIDGE_PRESENCE"
	parcelBucket   = "BRIDGE_PARCELS"
	keepFor        = 7 * 24 * time.Hour
)

// wireFormat is the version of the records in this file.
const wireFormat = 1

// A subject starts with its sender, so that one permission for each host makes the sender authentic.
func mailSubject(from, to string) string { return "bridge." + from + ".mail." + to }

func callSubject(from, to string) string { return "bridge." + from + ".call." + to }

func replyPrefix(host string) string { return "_INBOX." + host }

// senderOf returns the host in a subject of ours. Nothing in a payload names one.
func senderOf(subject string) (host string, valid bool) {
	host, _, _ = strings.Cut(strings.TrimPrefix(subject, "bridge."), ".")
	return host, peers.ValidHost(host)
}

// FitHost maps a machine's name to a valid host name.
func FitHost(name string) string {
	host, _, _ := strings.Cut(peers.FitName(name), ".")
	return host
}

// card describes a session to other hosts.
type card struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Project string `json:"project,omitempty"`
	Folder  string `json:"folder,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Unlisted keeps a session out of peers.
	Unlisted bool     `json:"unlisted,omitempty"`
	Share    []string `json:"share,omitempty"`
}

// manifest makes a stand-in's manifest, with every field bounded. Its folder can't be taken for a local one.
func (c card) manifest(host string) *peers.Session {
	share := slices.DeleteFunc(append([]string{}, c.Share[:min(len(c.Share), 16)]...), func(group string) bool { return !statedir.SafeName(group) })
	return &peers.Session{
		Kind: peers.Remote, Address: &peers.Address{Host: host, ID: c.ID}, Name: peers.FitName(cmp.Or(c.Name, c.ID)) + "@" + host,
		ProjectName: text.Head(cmp.Or(c.Project, c.ID), 255), Folder: host + ":" + path.Clean("/"+text.Head(c.Folder, 1000)), Summary: text.Head(c.Summary, 2000), Hidden: c.Unlisted, Share: share,
	}
}

// entry is a session in a host's presence.
type entry struct {
	card
	peers.RemoteStatus
	// WakesByHook marks a session that listens only through its wake-up hook, which just the hosts in WakesFor can set off.
	WakesByHook bool     `json:"dozing,omitempty"`
	WakesFor    []string `json:"wakesFor,omitempty"`
}

// seenFrom returns the status as it holds for a host, with every field bounded.
func (e entry) seenFrom(host string) peers.RemoteStatus {
	state := e.State
	if !slices.Contains([]peers.State{peers.Listening, peers.Busy, peers.Blocked, peers.Idle, peers.Away}, state) {
		state = peers.Unknown
	} else if e.WakesByHook && !slices.Contains(e.WakesFor, host) {
		state = peers.Idle
	}
	short := func(words string) string { return text.Head(words, activity.MaxSubject) }
	return peers.RemoteStatus{
		State: state, Branch: text.Head(e.Branch, 255), Pending: min(max(e.Pending, 0), 1<<30), Editor: text.Head(e.Editor, 32),
		Since: text.Head(e.Since, 40), Need: text.Head(e.Need, 32), Working: e.Working, Interrupted: e.Interrupted, Wordless: e.Wordless,
		Doing: short(e.Doing), WaitingFor: short(e.WaitingFor), LastPrompt: short(e.LastPrompt), LastWords: short(e.LastWords),
	}
}

// maxSessions bounds the stand-ins that one host can have made here.
const maxSessions = 2000

// presence is the value under a host's name in the presence bucket.
type presence struct {
	Format int `json:"format"`
	// Folder is the id of the state folder, and Link that of the connection.
	Folder string `json:"folder"`
	Link   string `json:"link"`
	// At is when the sessions were listed. It is only ever compared with the same host's letters.
	At       time.Time `json:"at"`
	Sessions []entry   `json:"sessions"`
	// Partial says that a session which is not listed may still be there.
	Partial bool `json:"partial,omitempty"`
	// Left is set by a relay that is stopping.
	Left bool `json:"left,omitempty"`
}

func parsePresence(data []byte) (p presence, err error) {
	if err := decode(data, &p, &p.Format); err != nil {
		return p, err
	}
	p.Sessions = slices.DeleteFunc(p.Sessions, func(e entry) bool { return !statedir.SafeName(e.ID) })
	if len(p.Sessions) > maxSessions {
		p.Sessions, p.Partial = p.Sessions[:maxSessions], true
	}
	return p, nil
}

// letter is one message in the mail stream: a session's message, or receipts for messages to it.
type letter struct {
	Format int       `json:"format"`
	At     time.Time `json:"at"`
	From   card      `json:"from"`
	// Message is a message file whose `to` is an id on the receiving host.
	Message   json.RawMessage `json:"message,omitempty"`
	Delivered []string        `json:"delivered,omitempty"`
	// Refused are messages that came after the session had stopped, or with FileLost without one of their attachments.
	Refused  []string `json:"refused,omitempty"`
	FileLost bool     `json:"fileLost,omitempty"`
	// Withdrawn are messages that were taken back at their sender's wish.
	Withdrawn []string `json:"withdrawn,omitempty"`
	// Files has the pieces of each of the message's attachments, in their order.
	Files [][]piece `json:"files,omitempty"`
}

// parseLetter returns a letter's message, if it has one, with nothing left in it that says who sent it.
func parseLetter(data []byte) (l letter, m *mailbox.Message, err error) {
	if err := decode(data, &l, &l.Format); err != nil {
		return l, nil, err
	} else if !statedir.SafeName(l.From.ID) {
		return l, nil, errors.New("from.id is no session's id")
	} else if l.Message == nil {
		return l, nil, nil
	}
	if m, err = mailbox.Parse("", l.Message); err != nil {
		return l, nil, err
	} else if !statedir.SafeName(m.To) {
		return l, nil, errors.New("to is no session's id")
	} else if len(l.Files) != len(m.Attachments) || len(slices.Concat(l.Files...)) > mailbox.MaxAttached/pieceSize+mailbox.MaxAttachments {
		return l, nil, errors.New("it does not bring each of its attachments")
	}
	if _, err := time.Parse(time.RFC3339, m.Timestamp); err != nil {
		m.Timestamp = time.Now().UTC().Format(time.RFC3339)
	}
	said := m.Metadata
	m.From, m.Status, m.Metadata = "", "pending", mailbox.Metadata{
		Urgency: "normal", About: said.About, Reason: text.Excerpt(said.Reason, 64), Error: text.Excerpt(said.Error, 500), FreshContext: said.FreshContext,
		Quiet: said.Quiet, Other: said.Other,
	}
	return l, m, nil
}

// decode fills record, and checks the format that this has put in its field.
func decode(data []byte, record any, format *int) error {
	err := json.Unmarshal(data, record)
	if *format > wireFormat {
		return fmt.Errorf("its format %d is newer than this bridge knows; upgrade bridge", *format)
	} else if err == nil && *format != wireFormat {
		return errors.New("it names no format")
	}
	return err
}
