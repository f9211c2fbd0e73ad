package browser

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"session-bridge/internal/browser"
	"session-bridge/internal/tool"
)

type evaluateArguments struct {
	Expression string  `json:"expression" min:"1" jsonschema:"JavaScript, as typed into the console; await works"`
	Timeout    seconds `json:"timeoutSeconds,omitempty" min:"0.1" max:"300" default:"10" jsonschema:"How long it may run"`
}

type sendArguments struct {
	Method  string  `json:"method" min:"1" jsonschema:"Such as Performance.getMetrics"`
	Params  object  `json:"params,omitempty" jsonschema:"The method's parameters"`
	Browser bool    `json:"browser,omitempty" jsonschema:"Send it to the browser, not to the current tab"`
	Timeout seconds `json:"timeoutSeconds,omitempty" min:"0.1" max:"300" default:"30" jsonschema:"How long to wait for the result"`
}

// object is any JSON object, with its values as they were written.
type object map[string]json.RawMessage

// Schema implements tool.Schemer.
func (object) Schema() *jsonschema.Schema { return &jsonschema.Schema{Type: "object"} }

type subscribeArguments struct {
	Events []string `json:"events" min:"1" jsonschema:"Names or patterns, such as Network.*"`
	Stop   bool     `json:"stop,omitempty" jsonschema:"End these subscriptions instead; * ends all"`
}

type subscriptions struct {
	Events []string `json:"events"`
}

func (s subscriptions) Text() string {
	if len(s.Events) == 0 {
		return "No subscriptions."
	}
	return "Recording " + strings.Join(s.Events, ", ") + ". Read them with bridge_events, source cdp."
}

func rawTools(m *browser.Manager) []*tool.Tool {
	return []*tool.Tool{
		onBrowser(m, spec("browser_evaluate", tool.Raw, "Run JavaScript in the page, and get the result as JSON."),
			func(ctx context.Context, b *browser.Browser, in evaluateArguments) (browser.Value, error) {
				return b.Evaluate(ctx, in.Expression, in.Timeout.duration())
			}),
		onBrowser(m, spec("cdp_send", tool.Raw, "Send any Chrome DevTools Protocol command."),
			func(ctx context.Context, b *browser.Browser, in sendArguments) (browser.Value, error) {
				return b.Send(ctx, browser.Command{Method: in.Method, Params: in.Params, ToBrowser: in.Browser, Timeout: in.Timeout.duration()})
			}),
		onBrowser(m, spec("cdp_subscribe", tool.Raw, "Record Chrome DevTools Protocol events from all tabs, for bridge_events. Enables their domains."),
			func(ctx context.Context, b *browser.Browser, in subscribeArguments) (subscriptions, error) {
				if in.Stop {
					return subscriptions{b.Unsubscribe(in.Events)}, nil
				}
				events, err := b.Subscribe(ctx, in.Events)
				return subscriptions{events}, err
			}),
	}
}
