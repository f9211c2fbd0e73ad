// Package meshtools declares the mesh family. A result's JSON is also the command line's.
package meshtools

import (
	"context"
	"time"

	"session-bridge/internal/mesh"
	"session-bridge/internal/tool"
)

type family struct {
	mesh func(context.Context) *mesh.Mesh
}

// Tools declares the family. open gives the Mesh of the client that a call comes from.
func Tools(open func(context.Context) *mesh.Mesh) []*tool.Tool {
	f := family{open}
	spec := func(name, summary string) tool.Spec {
		return tool.Spec{Name: name, Family: "mesh", Tier: tool.Mesh, Summary: summary}
	}
	blocking := func(spec tool.Spec) tool.Spec {
		spec.Timeout = tool.OwnTimeout
		return spec
	}
	// Asking needs no command, and a woken model must be able to reply at once.
	loaded := func(spec tool.Spec) tool.Spec {
		spec.AlwaysLoad = true
		return spec
	}
	share := spec("mesh_share", "Choose which of this session's read tools its peers may call directly.")
	share.Tier = tool.Write
	return []*tool.Tool{
		tool.New(spec("mesh_start", "Name this session, give it a summary, and share its editor and browser with peers."), f.start),
		tool.New(spec("mesh_connect", "Connect to a peer, which makes it the default to ask. Starts this session if needed."), f.connect),
		tool.New(spec("mesh_disconnect", "Undo mesh_connect, for both sides."), f.disconnect),
		tool.New(blocking(spec("mesh_listen", "Block until a message comes, and return it. Only for /bridge listen: an idle session is woken without it.")), f.listen),
		tool.New(loaded(blocking(spec("mesh_ask", "Ask another session and wait for its answer."))), f.ask),
		tool.New(blocking(spec("mesh_wait", "Go on waiting for the answer to a question that this session asked.")), f.wait),
		tool.New(loaded(spec("mesh_reply", "Answer a peer's question.")), f.reply),
		tool.New(spec("mesh_send", "Send a note that needs no answer, to one peer or to all connected ones."), f.send),
		tool.New(spec("mesh_peers", "List the sessions, or see in detail what one is doing, without waking it."), f.peers),
		tool.New(spec("mesh_status", "Show this session with its connections and mail, or the state of one message."), f.status),
		tool.New(spec("mesh_log", "Search this session's mail, or read one message in full."), f.log),
		tool.New(spec("mesh_stop", "End this session's bridge. Connected peers are told, and unanswered questions go back."), f.stop),
		tool.New(share, f.share),
	}
}

// withSelf runs a handler's work as the started session.
func withSelf[Out any](ctx context.Context, f family, work func(*mesh.Member) (Out, error)) (out Out, err error) {
	me, err := f.mesh(ctx).Self(ctx)
	if err != nil {
		return out, err
	}
	return work(me)
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
