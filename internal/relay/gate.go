package relay

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/audit"
	"session-bridge/internal/fault"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// callLocal runs another host's call in a local session.
// It adds this host's own gate to those that the session's resident keeps.
func (r *relay) callLocal(ctx context.Context, session *peers.Session, call Call) (json.RawMessage, error) {
	t, err := r.Tools.Find(call.Tool)
	if err == nil && t.Group == "" {
		err = fault.New(fault.Denied, "%s is never served to another host", t.Name).
			WithHint("Ask the session with mesh_ask instead.")
	} else if err == nil && !slices.Contains(r.Shared(), string(t.Group)) {
		err = fault.New(fault.Denied, "its host does not share the group %s with other hosts", t.Group).
			WithHint("Ask the session with mesh_ask instead. The user there can allow it: bridge config relay.share %s", t.Group)
	}
	if err != nil {
		_ = audit.Log{Dir: r.Dir}.Append(audit.Record{
			Time: time.Now(), Session: session.ID, Caller: "peer:" + call.From,
			Tool: text.Excerpt(call.Tool, 64), Outcome: string(fault.From(err).Code),
		})
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	local := mesh.Call{From: call.From, Tool: t.Name, Arguments: call.Arguments, Deadline: deadline}
	result, err := r.Mesh.CallPeer(ctx, session, local)
	if err != nil {
		// The caller's own mesh puts the session's name first.
		failure := fault.From(err)
		failure.Message = strings.TrimPrefix(failure.Message, session.Name+": ")
		return nil, failure
	}
	return result, nil
}

// markRemoteResult makes another host's result safe for a model: labelled, fenced, and with only pictures attached.
func markRemoteResult(result json.RawMessage, host string) (json.RawMessage, error) {
	var relayed tool.Relayed
	if json.Unmarshal(result, &relayed) != nil || relayed.JSON == nil {
		return nil, fault.New(fault.Failed, "the host %s sent no tool's result", host).
			WithHint("Run the same release of bridge on both hosts.")
	}
	relayed.Rendered = "A peer's result. " + mesh.RemoteNotice(host) + "\n" + text.Fence(relayed.Rendered)
	relayed.Pictures = slices.DeleteFunc(relayed.Pictures, func(picture tool.Image) bool {
		return picture.MIMEType != "image/png" && picture.MIMEType != "image/jpeg"
	})
	return json.Marshal(relayed)
}
