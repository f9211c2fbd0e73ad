package mesh

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

// Call is a tool call that one session sends to another's resident process. It is no mail, and wakes no model.
type Call struct {
	// From names the caller, for the audit log.
	From string `json:"from"`
	// Repository is the caller's Mesh.Repository. It is "" for a caller on another host.
	Repository string          `json:"repository,omitempty"`
	Tool       string          `json:"tool"`
	Arguments  json.RawMessage `json:"arguments"`
	Deadline   time.Time       `json:"deadline"`
	// Lifeline names a lock of the serving session that the caller holds for as long as it waits.
	Lifeline string `json:"lifeline,omitempty"`
}

// Server runs a peer's call for a session.
type Server func(ctx context.Context, call Call, session *peers.Session) (json.RawMessage, error)

type callResult struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *fault.Error    `json:"error,omitempty"`
}

const (
	callSuffix   = ".call"
	resultSuffix = ".result"
	// maxResult has room for a full-page screenshot.
	maxResult = 64 << 20
	// pickUpWithin is how long a resident may take to notice a call, with polling and on a loaded machine.
	pickUpWithin = 5 * time.Second
)

// CallPeer runs a tool in a peer's resident process, and returns what its Server returned. The caller needs no session.
func (m *Mesh) CallPeer(ctx context.Context, peer *peers.Session, call Call) (json.RawMessage, error) {
	if err := m.checkResident(peer); err != nil {
		return nil, err
	}
	base := filepath.Join(m.Registry.CallsFolder(peer.ID), rand.Text())
	call.Lifeline = "call/" + filepath.Base(base)
	lifeline, err := m.Registry.Take(peer.ID, peers.Role(call.Lifeline))
	if err != nil {
		return nil, err
	}
	defer lifeline.Release()
	if err := m.Dir.WriteJSON(base+callSuffix, call); err != nil {
		return nil, err
	}
	defer os.Remove(base + callSuffix)
	defer os.Remove(base + resultSuffix)
	// The peer's own deadline passes first, so that its error can say what was slow.
	ctx, cancel := context.WithDeadline(ctx, call.Deadline.Add(2*time.Second))
	defer cancel()
	began := time.Now()
	var result callResult
	err = m.await(ctx, true, func(round bool) (progress, error) {
		var gone error
		if round && time.Since(began) >= roundEvery {
			if gone = m.checkResident(peer); gone == nil && time.Since(began) > pickUpWithin && statedir.Exists(base+callSuffix) {
				gone = context.DeadlineExceeded
			}
		}
		data, err := statedir.ReadFile(base+resultSuffix, maxResult)
		if statedir.Missing(err) {
			return nothing, gone
		} else if err != nil {
			return done, err
		}
		return done, json.Unmarshal(data, &result)
	}, m.Registry.CallsFolder(peer.ID))
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fault.New(fault.Timeout, "%s did not answer the call of %s in time", peer.Label(), call.Tool).WithHint("Its process may be suspended. Try again, or ask it with mesh_ask.")
	case err == nil && result.Error != nil:
		return nil, fault.New(result.Error.Code, "%s: %s", peer.Name, result.Error.Message).WithHint("%s", result.Error.Hint)
	}
	return result.Result, err
}

func (m *Mesh) checkResident(peer *peers.Session) error {
	if !peer.Kind.Traits().Local {
		return m.checkReachable(peer)
	} else if m.Registry.Taken(peer.ID, peers.Resident) {
		return nil
	}
	if now := m.Registry.Recall(peer.ID); now == nil || now.Stopped() {
		return hasStopped(peer)
	} else if m.Registry.State(now) == peers.Away {
		return fault.New(fault.PeerAway, "%s is away, so no resident process can run the call", peer.Label()).WithHint("Try again once it is resumed.")
	}
	return fault.New(fault.Unsupported, "%s has no resident process to run the call", peer.Label()).
		WithHint("That session needs `bridge mcp`, `bridge listen --follow` or `bridge listen --exec` running. A question (mesh_ask) still reaches it.")
}

// serveCalls starts each call that waits for the session. Removing a call's file claims it.
func (m *Mesh) serveCalls(ctx context.Context, id string, serve Server, running *sync.WaitGroup) {
	for _, name := range statedir.Names(m.Registry.CallsFolder(id)) {
		base, isCall := strings.CutSuffix(filepath.Join(m.Registry.CallsFolder(id), name), callSuffix)
		if !isCall {
			continue
		}
		var call Call
		unreadable := statedir.ReadJSON(base+callSuffix, &call)
		if os.Remove(base+callSuffix) != nil || (unreadable == nil && time.Now().After(call.Deadline)) {
			continue
		}
		running.Go(func() {
			ctx, cancel := context.WithDeadline(ctx, call.Deadline)
			defer cancel()
			if call.Lifeline != "" {
				go m.cancelWithCaller(ctx, cancel, id, call.Lifeline)
			}
			var result callResult
			session, err := m.Registry.Get(id)
			if err = errors.Join(err, unreadable); err == nil {
				call.From = peers.FitPeerName(call.From)
				result.Result, err = serve(ctx, call, session)
			}
			if call.Lifeline != "" && !m.Registry.Taken(id, peers.Role(call.Lifeline)) {
				return
			} else if err != nil {
				result = callResult{Error: fault.From(err)}
			}
			trace.Dropped("answering a peer's call", m.Dir.WriteJSON(base+resultSuffix, result), "session", id)
		})
	}
}

// cancelWithCaller ends a call whose caller has given up, or has died.
func (m *Mesh) cancelWithCaller(ctx context.Context, cancel func(), id, lifeline string) {
	defer cancel()
	ticker := time.NewTicker(roundEvery)
	defer ticker.Stop()
	for m.Registry.Taken(id, peers.Role(lifeline)) {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
