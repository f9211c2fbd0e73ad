package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"session-bridge/internal/app"
	"session-bridge/internal/config"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/relay"
	"session-bridge/internal/text"
)

func checkRelay(ctx context.Context, a *app.App) []Check {
	const name = "relay"
	status := relay.ReadStatus(a.Dir)
	cutOff, waiting := cutOffHosts(a)
	access, host := relay.Configure(config.Relay{}, a.Getenv, a.Settings().Relay)
	host = cmp.Or(host, relay.DefaultHost(a.Dir))
	switch {
	case status.Running && !status.Connected:
		return []Check{{name, Failed, fmt.Sprintf("process %d is not connected: %s%s", status.PID, cmp.Or(status.Error, "it is still starting"), waiting),
			cmp.Or(status.Hint, "Check that the server runs and can be reached from here.") + " The relay keeps trying, and mail is kept."}}
	case status.Running && len(status.Held) > 0:
		which := slices.Min(slices.Collect(maps.Keys(status.Held)))
		cause := status.Held[which]
		return []Check{{name, Failed, "mail " + which + " is held up: " + cause.Message,
			cmp.Or(cause.Hint, "Remove the cause.") + " The relay keeps trying, and other mail goes on."}}
	case status.Running:
		detail := fmt.Sprintf("the host %s on %s; hears %s; shares %s with other hosts", status.Host, status.Server,
			cmp.Or(strings.Join(status.Hosts, ", "), "no other host"), cmp.Or(strings.Join(a.Settings().Relay.Share, ", "), "no group"))
		if len(cutOff) > 0 {
			return []Check{{name, Warning, detail + "; cut off: " + strings.Join(cutOff, ", ") + waiting, "Run `bridge doctor` there. Mail is kept until a host is back, or its sessions expire."}}
		}
		return []Check{passed(name, detail)}
	case access.URL != "":
		if err := relay.Probe(ctx, access, host); err != nil {
			return []Check{fromError(name, Failed, err)}
		}
		return []Check{{name, Warning, "not running, though " + access.Server() + " would let it in" + waiting, "Run: bridge relay"}}
	case len(cutOff) > 0:
		return []Check{{name, Warning, "not running, so these hosts are cut off: " + strings.Join(cutOff, ", ") + waiting,
			fmt.Sprintf("Run: bridge relay --url %s --host %s", cmp.Or(status.Reached, "URL"), cmp.Or(status.Host, "NAME"))}}
	}
	return []Check{passed(name, "not in use; only sessions on other machines need it")}
}

// cutOffHosts names the known hosts that no relay hears from, and ends a sentence with how much mail waits for them.
func cutOffHosts(a *app.App) (hosts []string, waiting string) {
	registry, mail := a.Mesh().Registry, 0
	for _, session := range registry.List() {
		if session.Kind == peers.Remote && !registry.Reachable(session.Host()) {
			box := mailbox.Open(a.Dir, mailbox.Owner{ID: session.ID})
			hosts, mail = append(hosts, session.Host()), mail+box.Pending()+box.Forwarded()
		}
	}
	if mail > 0 {
		waiting = " (" + text.Count(mail, "message") + " waiting)"
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts))), waiting
}
