package app

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"session-bridge/internal/audit"
	"session-bridge/internal/config"
	"session-bridge/internal/fault"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/relay"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

func (a *App) relayArea() area { return area{checks: a.checkRelay} }

// relayAccess takes each value from the flags, else the environment, else the settings.
func (a *App) relayAccess(flags config.Relay) (access relay.Access, host string) {
	settings := a.Settings().Relay
	pick := func(flag, variable, setting string) string {
		return cmp.Or(flag, a.Getenv("BRIDGE_RELAY_"+variable), setting)
	}
	file := func(flag, variable, setting string) string {
		path := pick(flag, variable, setting)
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			return filepath.Join(a.Getenv("HOME"), rest)
		}
		return path
	}
	plaintext, _ := strconv.ParseBool(pick("", "ALLOW_PLAINTEXT", strconv.FormatBool(settings.AllowPlaintext)))
	machine, _ := os.Hostname()
	return relay.Access{
		URL: pick(flags.URL, "URL", settings.URL), Token: pick(flags.Token, "TOKEN", settings.Token),
		User: pick(flags.User, "USER", settings.User), Password: pick(flags.Password, "PASSWORD", settings.Password),
		Creds: file(flags.Creds, "CREDS", settings.Creds), NKey: file(flags.NKey, "NKEY", settings.NKey),
		CA: file(flags.CA, "CA", settings.CA), Cert: file(flags.Cert, "CERT", settings.Cert), Key: file(flags.Key, "KEY", settings.Key),
		AllowPlaintext: flags.AllowPlaintext || plaintext,
	}, cmp.Or(pick(flags.Host, "HOST", settings.Host), relay.FitHost(machine))
}

// RunRelay is `bridge relay`.
func (a *App) RunRelay(ctx context.Context, flags config.Relay, report func(relay.Event)) error {
	if _, err := a.Config.Load(); err != nil {
		return err
	}
	access, host := a.relayAccess(flags)
	if access.URL == "" {
		return fault.New(fault.Usage, "the relay needs a NATS server").WithHint("Give --url, such as nats://127.0.0.1:4222, or set BRIDGE_RELAY_URL or relay.url.")
	}
	return relay.Run(ctx, relay.Options{Access: access, Host: host, Dir: a.Dir, Watcher: a.Watcher, Local: relayLocal{a}, Report: report})
}

// relayLocal implements relay.Local.
type relayLocal struct{ app *App }

func (l relayLocal) Shared() []string { return l.app.Settings().Relay.Share }

func (l relayLocal) EditorNames() func(string) string { return l.app.editorNames() }

func (l relayLocal) Sweep(ctx context.Context) { l.app.Mesh().Sweep(ctx) }

func (l relayLocal) EndStandIn(ctx context.Context, standIn *peers.Session) error {
	return l.app.Mesh().EndStandIn(ctx, standIn)
}

// RunCall adds this host's own gate to those that the session's resident keeps.
func (l relayLocal) RunCall(ctx context.Context, session *peers.Session, call relay.Call) (json.RawMessage, error) {
	t, err := l.app.Runner().Find(call.Tool)
	if err == nil && t.Group == "" {
		err = fault.New(fault.Denied, "%s is never served to another host", t.Name).WithHint("Ask the session with mesh_ask instead.")
	} else if err == nil && !slices.Contains(l.Shared(), string(t.Group)) {
		err = fault.New(fault.Denied, "its host does not share the group %s with other hosts", t.Group).
			WithHint("Ask the session with mesh_ask instead. The user there can allow it: bridge config relay.share %s", t.Group)
	}
	if err != nil {
		_ = l.app.Audit.Append(audit.Record{Time: time.Now(), Session: session.ID, Caller: "peer:" + call.From, Tool: text.Excerpt(call.Tool, 64), Outcome: string(fault.From(err).Code)})
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	result, err := l.app.Mesh().CallPeer(ctx, session, mesh.Call{From: call.From, Tool: t.Name, Arguments: call.Arguments, Deadline: deadline})
	if err != nil {
		// The caller's own mesh puts the session's name first.
		failure := fault.From(err)
		failure.Message = strings.TrimPrefix(failure.Message, session.Name+": ")
		return nil, failure
	}
	return result, nil
}

func (l relayLocal) TakeCalls(ctx context.Context, standIn *peers.Session, carry func(context.Context, relay.Call) (json.RawMessage, error)) {
	l.app.Mesh().ServeStandIn(ctx, standIn.ID, func(ctx context.Context, call mesh.Call, _ []string) (json.RawMessage, error) {
		result, err := carry(ctx, relay.Call{From: call.From, Tool: call.Tool, Arguments: call.Arguments})
		if err != nil {
			return nil, err
		}
		return markRemoteResult(result, standIn.Host())
	})
}

// markRemoteResult makes another host's result fit for a model: marked, fenced, and with nothing but pictures attached.
func markRemoteResult(result json.RawMessage, host string) (json.RawMessage, error) {
	var relayed tool.Relayed
	if json.Unmarshal(result, &relayed) != nil || relayed.JSON == nil {
		return nil, fault.New(fault.Failed, "the host %s sent no tool's result", host).WithHint("Run the same release of bridge on both hosts.")
	}
	relayed.Rendered = "A peer's result. " + mesh.RemoteNotice(host) + "\n" + text.Fence(relayed.Rendered)
	relayed.Pictures = slices.DeleteFunc(relayed.Pictures, func(picture tool.Image) bool {
		return picture.MIMEType != "image/png" && picture.MIMEType != "image/jpeg"
	})
	return json.Marshal(relayed)
}
