package browser

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
)

// Subscribe has events that match the patterns recorded, from all tabs, and enables their domains. It returns all patterns in force.
func (b *Browser) Subscribe(ctx context.Context, patterns []string) ([]string, error) {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || (pattern != "*" && !strings.Contains(pattern, ".")) {
			return nil, fault.New(fault.InvalidArgument, "%.80q is not a pattern of events", pattern).WithHint("Give one such as Network.* or Page.loadEventFired.")
		}
	}
	options := opOptions{timeout: pageTimeout, despiteDialog: true, despitePause: true}
	return within(ctx, b, "", options, func(o *op) ([]string, error) {
		var before, now []string
		replies := map[string]*wire.Reply{}
		b.locked(func() {
			before = b.patterns
			now = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, patterns))))
			b.patterns = now // first, since enabling a domain replays its past
			for _, s := range b.sessions {
				if enabled := s.enableDomains(patterns); s == o.tab.main {
					replies = enabled
				}
			}
		})
		for domain, reply := range replies {
			if refusal, ok := errors.AsType[*wire.Error](reply.Wait(o.ctx, nil)); ok && refusal.Code == wire.MethodNotFound {
				b.locked(func() { b.patterns = before })
				return nil, fault.New(fault.NotFound, "the browser has no domain %.80q", domain).WithHint("Domains are named like Network, Page, Runtime or DOM.")
			}
		}
		return now, context.Cause(o.ctx)
	})
}

// Unsubscribe drops patterns, or all of them for *, and returns those that remain.
// It disables their domains, since one such as Debugger changes how pages behave.
func (b *Browser) Unsubscribe(patterns []string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	enabled := domainsToEnable(b.patterns)
	b.patterns = slices.DeleteFunc(slices.Clone(b.patterns), func(pattern string) bool { return matchesAny(patterns, pattern) })
	for _, domain := range enabled {
		if !slices.Contains(domainsToEnable(b.patterns), domain) {
			for id := range b.sessions {
				b.conn.Send(id, domain+".disable", cdp.Empty{})
			}
		}
	}
	return b.patterns
}

func domainsToEnable(patterns []string) (domains []string) {
	// The first four are on already, and Fetch would stall every request. The rest have nothing to enable.
	leave := []string{"Network", "Page", "Runtime", "Log", "Fetch", "Target", "Browser", "Storage", "Tracing", "Input", "Emulation"}
	for _, pattern := range patterns {
		domain, _, _ := strings.Cut(pattern, ".")
		if domain == "CSS" || domain == "Overlay" {
			domains = append(domains, "DOM")
		}
		if !strings.ContainsAny(domain, "*?[") && !slices.Contains(leave, domain) && !slices.Contains(domains, domain) {
			domains = append(domains, domain)
		}
	}
	return domains
}

func (s *session) enableDomains(patterns []string) map[string]*wire.Reply {
	replies := map[string]*wire.Reply{}
	for _, domain := range domainsToEnable(patterns) {
		replies[domain] = s.Conn.Send(s.ID, domain+".enable", cdp.Empty{})
	}
	return replies
}

// forward records an event that a subscription asks for. The caller holds the lock.
func (b *Browser) forward(from *session, event wire.Event) {
	if !matchesAny(b.patterns, event.Method) {
		return
	}
	data := capture.MaskEvent(event.Params)
	if from != nil && from.tab != nil {
		data = from.tab.id + " " + data
	}
	b.options.RawEvents.Add(event.Method, data)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
