package relay

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
)

// standIn is a stand-in as the inbound side knows it.
type standIn struct {
	*peers.Session
	route  *route
	status peers.RemoteStatus
	// wrote is the time of its last letter, by its own host's clock.
	wrote time.Time
	// unfollow ends the watch on its mail and calls.
	unfollow context.CancelFunc
}

func boxOf(dir statedir.Dir, session *peers.Session) *mailbox.Box {
	return mailbox.Open(dir, mailbox.Owner{ID: session.ID, Name: session.Name, Project: session.ProjectName})
}

func (h *host) hasRoomFor(id string) bool {
	return len(h.standIns) < maxSessions || h.standIns[id] != nil
}

func (in *inbound) loadStandIns(ctx context.Context) {
	for _, session := range in.registry.List() {
		if session.Kind == peers.Remote && session.Host() != in.Host {
			in.adopt(ctx, session)
		}
	}
}

// adopt starts to carry a stand-in's mail and calls.
func (in *inbound) adopt(ctx context.Context, session *peers.Session) *standIn {
	ctx, unfollow := context.WithCancel(ctx)
	s := &standIn{Session: session, route: in.out.follow(ctx, session), unfollow: unfollow}
	in.running.Go(func() {
		in.Mesh.ServeStandIn(ctx, session.ID, func(ctx context.Context, call mesh.Call, _ *peers.Session) (json.RawMessage, error) {
			result, err := in.sendCall(ctx, *session.Address, Call{From: call.From, Tool: call.Tool, Arguments: call.Arguments})
			if err != nil {
				return nil, err
			}
			return markRemoteResult(result, session.Host())
		})
	})
	in.host(session.Host()).standIns[session.Address.ID] = s
	return s
}

func (h *host) forget(s *standIn) {
	s.unfollow()
	delete(h.standIns, s.Address.ID)
}

// standIn returns the stand-in for a host's session, or nil. Any process's sweep may have ended one.
func (in *inbound) standIn(h *host, id string) *standIn {
	s := h.standIns[id]
	if s != nil && !statedir.Exists(s.route.box.Inbox()) {
		h.forget(s)
		return nil
	}
	return s
}

// saveStandIn makes or updates the stand-in for a card. It writes only what is new.
func (in *inbound) saveStandIn(ctx context.Context, h *host, c card) (*standIn, error) {
	next, s := c.manifest(h.name), in.standIn(h, c.ID)
	if s != nil {
		if s.Name == next.Name && s.ProjectName == next.ProjectName && s.Folder == next.Folder && s.Summary == next.Summary && s.Hidden == next.Hidden && slices.Equal(s.Share, next.Share) {
			return s, nil
		}
		next.ID, next.StartedAt = s.ID, s.StartedAt
	}
	if err := in.registry.SaveStandIn(ctx, next); err != nil {
		return nil, err
	} else if s != nil && s.ID == next.ID {
		s.Session = next
		return s, nil
	} else if s != nil {
		h.forget(s)
	}
	return in.adopt(ctx, next), nil
}

// addStandIns makes those that a roster lists, and that are missing.
func (in *inbound) addStandIns(ctx context.Context, h *host, roster presence) error {
	for _, e := range roster.Sessions {
		if !e.Unlisted && in.standIn(h, e.ID) == nil && h.hasRoomFor(e.ID) {
			if _, err := in.saveStandIn(ctx, h, e.card); err != nil {
				return err
			}
		}
	}
	return nil
}

// reconcile makes a host's stand-ins agree with its live roster.
func (in *inbound) reconcile(ctx context.Context, h *host, roster presence) error {
	listed := map[string]entry{}
	for _, e := range roster.Sessions {
		listed[e.ID] = e
	}
	// A session may write before its host has listed it.
	stopped := func(s *standIn) bool {
		_, found := listed[s.Address.ID]
		return !found && !roster.Partial && roster.At.After(s.wrote) && !in.held.from(h.name, s.Address.ID)
	}
	for id, s := range h.standIns {
		if stopped(s) || (listed[id].State == peers.Away && s.status.State != peers.Away) {
			// Its last answer may still be in the stream, and the asker must get that first.
			if err := in.catchUp(ctx); err != nil {
				return err
			}
			break
		}
	}
	for _, s := range h.standIns {
		if stopped(s) {
			if err := in.Mesh.EndStandIn(ctx, s.Session); err != nil {
				return err
			}
			h.forget(s)
		}
	}
	for _, e := range roster.Sessions {
		if (e.Unlisted && h.standIns[e.ID] == nil) || !h.hasRoomFor(e.ID) {
			continue
		}
		s, err := in.saveStandIn(ctx, h, e.card)
		if status := e.seenFrom(in.Host); err == nil && status != s.status {
			s.status, err = status, in.registry.SaveRemoteStatus(s.ID, status)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
