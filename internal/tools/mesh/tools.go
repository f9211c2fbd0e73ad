// Package meshtools declares the mesh family. A result's JSON is also the command line's.
package meshtools

import (
	"context"
	"encoding/json"
	"time"

	"session-bridge/internal/mesh"
	"session-bridge/internal/tool"
)

// Sources are what the family needs from its process.
type Sources struct {
	// Mesh gives that of the client that a call comes from, and Folder where the call works.
	Mesh   func(context.Context) *mesh.Mesh
	Folder func(context.Context) string
	// OnTerminal says that a command's stdin is a terminal.
	OnTerminal bool
}

type family struct{ Sources }

// Tools declares the family.
func Tools(sources Sources) []*tool.Tool {
	f := family{sources}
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
	trust := spec("mesh_trust", "Let a peer give this session tasks, including changes. Only when the user asks for that; they must approve it.")
	trust.Tier, trust.NeedsPerson = tool.Write, grantsTrust
	spawn := blocking(spec("mesh_spawn", "Start another interactive agent that the user can see, in a new git worktree if it will edit this repository, and give it a task. "+
		"You can give it more tasks, and are woken when it finishes. The user must approve it."))
	spawn.Tier, spawn.NeedsPerson = tool.Write, func(json.RawMessage) bool { return true }
	overlap := spec("mesh_overlap", "List the files that several sessions of this repository have changed, and whether they merge. Use it before you plan or merge.")
	overlap.Tier = tool.Read
	return []*tool.Tool{
		tool.New(spec("mesh_start", "Name this session, give it a summary, and share its editor and browser with peers."), f.start),
		tool.New(spec("mesh_connect", "Connect to a peer, which makes it the default to ask. Starts this session if needed."), f.connect),
		tool.New(spec("mesh_disconnect", "Undo mesh_connect, for both sides."), f.disconnect),
		tool.New(blocking(spec("mesh_listen", "Block until a message comes, and return it. Only if the user asks you to listen, or your client gets no mail otherwise.")), f.listen),
		tool.New(loaded(blocking(spec("mesh_ask", "Ask another session, or several, and wait for the answer."))), f.ask),
		tool.New(blocking(spec("mesh_wait", "Go on waiting for the answer to a question that this session asked.")), f.wait),
		tool.New(loaded(spec("mesh_reply", "Answer a peer's question.")), f.reply),
		tool.New(spec("mesh_send", "Send a note that needs no answer, to any peer, or to all connected ones."), f.send),
		tool.New(spec("mesh_withdraw", "Take back a question or note that is no longer needed."), f.withdraw),
		tool.New(blocking(spec("mesh_watch", "Learn when a peer has finished its work or needs its user, with its last words and changed files. Returns at once and wakes you later, if you can be woken. It costs the peer nothing.")), f.watch),
		tool.New(spec("mesh_peers", "List the sessions, or see in detail what one is doing, without waking it."), f.peers),
		tool.New(spec("mesh_status", "Show this session with its connections and mail, or the state of one message."), f.status),
		tool.New(spec("mesh_log", "Search this session's mail, or read one message or attachment in full."), f.log),
		tool.New(spec("mesh_stop", "End this session's bridge. Connected peers are told, and unanswered questions go back."), f.stop),
		tool.New(share, f.share),
		tool.New(trust, f.trust),
		tool.New(spawn, f.spawn),
		tool.New(overlap, f.overlap),
	}
}

// withSelf runs a handler's work as the started session.
func withSelf[Out any](ctx context.Context, f family, work func(*mesh.Member) (Out, error)) (out Out, err error) {
	me, err := f.Mesh(ctx).Self(ctx)
	if err != nil {
		return out, err
	}
	return work(me)
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
