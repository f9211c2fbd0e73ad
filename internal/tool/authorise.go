package tool

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/audit"
	"session-bridge/internal/config"
	"session-bridge/internal/fault"
)

// Permission returns what the settings say about the tool, and the key that says so, or would.
func (t *Tool) Permission(settings *config.Config) (config.Permission, string) {
	return settings.Permissions.For(string(t.Tier), t.Family)
}

// RunsUnasked reports whether an agent's client may run the tool without a dialog, unless the settings say otherwise.
func (t *Tool) RunsUnasked() bool {
	return !t.NeedsApproval() && t.Group != GroupTerminal && t.Group != GroupDebug
}

// Permit refuses, as Run would, a command that does the named tool's work without calling it. It audits a refusal.
func (r *Runner) Permit(ctx context.Context, name string) error {
	t, err := r.Find(name)
	if err == nil {
		err = r.authorise(ctx, t, &Request{Approve: Approved})
	}
	if err != nil {
		r.Audit(audit.Record{Time: time.Now(), Caller: "cli", Tool: name, Outcome: string(fault.From(err).Code)})
	}
	return err
}

func (r *Runner) authorise(ctx context.Context, t *Tool, request *Request) error {
	// A file that can't be read may hold a denial.
	settings, err := r.Settings()
	if err != nil {
		return err
	}
	permission, key := t.Permission(settings)
	switch {
	case permission == config.Deny:
		return fault.New(fault.Denied, `%s is turned off by the setting %s = "deny"`, t.Name, key).
			WithHint("The user can lift that in a terminal: bridge config --unset %s", key)
	case request.Peer != nil:
		return authorisePeer(t, request.Peer, permission, key)
	case t.AsksPerson(request.Arguments):
	case permission == config.Allow, permission == "" && !t.NeedsApproval(), t.IsPreview(request.Arguments):
		return nil
	}
	if request.Approve != nil {
		if err := request.Approve(ctx, t, request.Arguments); !errors.Is(err, ErrNobodyToAsk) {
			return err
		}
	}
	if t.AsksPerson(request.Arguments) {
		return fault.New(fault.Denied, "only a person can approve %s, and this client has asked nobody", t.Name).
			WithHint("Nothing was done. The user can do it in a terminal: bridge %s --help", strings.TrimPrefix(t.Name, "mesh_"))
	}
	return fault.New(fault.Denied, "%s needs approval, and this client has no way to ask for it", t.Name).
		WithHint("The user can allow it in a terminal: bridge config %s allow. If the client asks before it runs a tool, start the server with --approvals client.", key)
}

func authorisePeer(t *Tool, peer *Peer, permission config.Permission, key string) error {
	switch {
	case t.Group == "":
		return fault.New(fault.Denied, "%s is never served to a peer", t.Name).WithHint("Ask the session with mesh_ask instead.")
	case !slices.Contains(peer.Shared, string(t.Group)):
		return NotShared("this session", t.Group)
	case permission == config.Ask:
		return fault.New(fault.Denied, `%s needs approval there (%s = "ask"), which a peer can't get`, t.Name, key).WithHint("Ask the session with mesh_ask instead.")
	}
	return nil
}

// NotShared is the refusal of a peer's call to a session that keeps the group to itself.
func NotShared(session string, group Group) error {
	return fault.New(fault.Denied, "%s does not share its %s", session, group).
		WithHint("Ask it with mesh_ask instead. Its user can share it by saying there: start the bridge, and share the %s.", group)
}
