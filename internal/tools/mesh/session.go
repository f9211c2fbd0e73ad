package meshtools

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// StartInput is mesh_start's.
type StartInput struct {
	Name         string  `json:"name,omitempty" jsonschema:"What peers call this session; by default its folder's name"`
	Summary      *string `json:"summary,omitempty" max:"500" jsonschema:"One line on what this session is working on"`
	ShareNothing bool    `json:"shareNothing,omitempty" jsonschema:"Let peers read nothing directly"`
}

// Started is mesh_start's result.
type Started struct {
	mesh.View
	Origin peers.Origin `json:"origin"`
	// Warning says why peers may not find the session.
	Warning string `json:"warning,omitempty"`
}

// Headline says what the start did.
func (s Started) Headline() string {
	headline := fmt.Sprintf("Bridge active as %s. Session ID: %s", s.Name, s.SessionID)
	if s.Origin == peers.TakenOver {
		headline += "\nIt takes over from an away session of this folder, with its connections and mail."
	}
	if s.Pending > 0 {
		headline += "\nWaiting: " + text.Count(s.Pending, "message") + "."
	}
	if s.Warning != "" {
		headline += "\nWarning: " + s.Warning
	}
	return headline
}

// Text implements tool.Result.
func (s Started) Text() string {
	waking := "Questions wait until mesh_listen is called."
	if s.Kind.Traits().HasHooks {
		waking = "A question wakes this session when it is idle; /bridge listen dedicates it to answering."
	}
	return fmt.Sprintf("%s\nOther sessions connect with: /bridge connect %s\n%s\n%s", s.Headline(), s.Name, waking, Sharing(s.Share))
}

// Sharing says what peers can read.
func Sharing(groups []string) string {
	if len(groups) == 0 {
		return "Shared with peers: nothing but its answers."
	}
	return "Shared with peers, to read directly: " + strings.Join(groups, ", ") + "."
}

func (f family) start(ctx context.Context, _ *tool.Call, in StartInput) (Started, error) {
	me, origin, err := f.Mesh(ctx).Start(ctx, peers.StartOptions{Name: in.Name, Summary: in.Summary, ShareNothing: in.ShareNothing})
	if err != nil {
		return Started{}, err
	}
	started := Started{View: f.Mesh(ctx).View(me.Session), Origin: origin}
	if relative := statedir.CheckAbsolute(os.Getenv); relative != nil {
		started.Warning = relative.Message + ". " + relative.Hint
	}
	return started, nil
}

// ShareInput is mesh_share's.
type ShareInput struct {
	Groups []string `json:"groups" enum:"editor,browser,terminal,debug,activity" jsonschema:"All the groups to share; an empty list shares nothing"`
}

// Shared is mesh_share's result.
type Shared struct{ mesh.View }

// Text implements tool.Result.
func (s Shared) Text() string { return Sharing(s.Share) }

func (f family) share(ctx context.Context, _ *tool.Call, in ShareInput) (Shared, error) {
	return withSelf(ctx, f, func(me *mesh.Member) (Shared, error) {
		if err := me.SetShare(ctx, in.Groups); err != nil {
			return Shared{}, err
		}
		return Shared{f.Mesh(ctx).View(me.Session)}, nil
	})
}

// PeerInput names one peer.
type PeerInput struct {
	Peer string `json:"peer" jsonschema:"The session's name or id"`
}

// Connected is mesh_connect's result: the peer.
type Connected struct {
	mesh.View
	self *peers.Session
}

// Text implements tool.Result.
func (c Connected) Text() string {
	return text.ForModel(fmt.Sprintf("Connected to %s (%s), project %s at %s. Its state is %s.\nThis session is %s.",
		c.Name, c.SessionID, text.Line(c.ProjectName), text.Line(c.ProjectPath), c.State, c.self.Label()))
}

func (f family) connect(ctx context.Context, _ *tool.Call, in PeerInput) (Connected, error) {
	me, peer, err := f.Mesh(ctx).Connect(ctx, in.Peer)
	if err != nil {
		return Connected{}, err
	}
	return Connected{f.Mesh(ctx).View(peer), me.Session}, nil
}

// Disconnected is mesh_disconnect's result: the peer.
type Disconnected struct {
	mesh.View
	WasConnected bool `json:"wasConnected"`
}

// Text implements tool.Result.
func (d Disconnected) Text() string {
	if !d.WasConnected {
		return fmt.Sprintf("%s (%s) was not connected.", d.Name, d.SessionID)
	}
	return fmt.Sprintf("Disconnected from %s (%s).", d.Name, d.SessionID)
}

func (f family) disconnect(ctx context.Context, _ *tool.Call, in PeerInput) (Disconnected, error) {
	return withSelf(ctx, f, func(me *mesh.Member) (Disconnected, error) {
		peer, was, err := me.Disconnect(in.Peer)
		if err != nil {
			return Disconnected{}, err
		}
		return Disconnected{f.Mesh(ctx).View(peer), was}, nil
	})
}

// Stopped is mesh_stop's result.
type Stopped struct {
	mesh.View
	mesh.Farewell
}

// Text implements tool.Result.
func (s Stopped) Text() string {
	lines := fmt.Sprintf("Bridge stopped for %s (%s). Peers told: %s.", s.Name, s.SessionID, cmp.Or(strings.Join(s.Told, ", "), "none were connected"))
	if s.Returned > 0 {
		lines += "\nSent back undelivered: " + text.Count(s.Returned, "message") + "."
	}
	for _, stuck := range s.Stuck {
		lines += "\nWarning: " + stuck + " The message then goes back."
	}
	return lines
}

func (f family) stop(ctx context.Context, _ *tool.Call, _ struct{}) (Stopped, error) {
	me, farewell, err := f.Mesh(ctx).Stop(ctx)
	if me == nil {
		return Stopped{}, err
	}
	return Stopped{f.Mesh(ctx).View(me.Session), farewell}, err
}
