// Package browser declares the browser family of tools.
package browser

import (
	"context"
	"slices"
	"time"

	"session-bridge/internal/browser"
	"session-bridge/internal/fault"
	"session-bridge/internal/tool"
)

// Tools declares the family on a session's browser.
func Tools(m *browser.Manager) []*tool.Tool {
	return slices.Concat(openingTools(m), readTools(m), actionTools(m), rawTools(m))
}

// spec fills in what the family shares. The browser sets each call's deadline, so that it can say what it waited for.
func spec(name string, tier tool.Tier, summary string) tool.Spec {
	s := tool.Spec{Name: name, Family: "browser", Tier: tier, Summary: summary, Resident: true, Timeout: tool.OwnTimeout}
	if tier == tool.Read {
		s.Group = tool.GroupBrowser
	}
	return s
}

// onBrowser declares a tool that needs an open browser.
func onBrowser[In any, Out tool.Result](m *browser.Manager, s tool.Spec, handle func(context.Context, *browser.Browser, In) (Out, error)) *tool.Tool {
	return tool.New(s, func(ctx context.Context, call *tool.Call, in In) (out Out, err error) {
		b, err := m.Use(call.FromPeer())
		if err != nil {
			return out, err
		}
		out, err = handle(ctx, b, in)
		if call.FromPeer() && (fault.Is(err, browser.DialogOpen) || fault.Is(err, browser.PagePaused) || fault.Is(err, browser.PageCrashed)) {
			err = fault.From(err).WithHint("Only that session can act on its page: ask it with mesh_ask. Its console and requests can still be read.")
		}
		return out, err
	})
}

// seconds is a timeout argument.
type seconds float64

func (s seconds) duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// sentence is a result that is one sentence.
type sentence struct {
	Result string `json:"result"`
}

func (s sentence) Text() string { return s.Result }

func invalid(problem, hint string) error {
	return fault.New(fault.InvalidArgument, "%s", problem).WithHint("%s", hint)
}

// countSet counts the arguments that are set.
func countSet(set ...bool) int {
	return len(slices.DeleteFunc(set, func(is bool) bool { return !is }))
}
