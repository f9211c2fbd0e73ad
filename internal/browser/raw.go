package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp/jsonv2"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const valueBytes = 16000

// Value is the result of an expression or a command.
type Value struct {
	// Value is the result as JSON. Where it has no such form or is too long, Shown stands for it.
	Value json.RawMessage `json:"value,omitempty"`
	Shown string          `json:"shown,omitempty"`
	// Path is a file with the whole of a result that was cut.
	Path  string   `json:"path,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Text renders the value for a model.
func (v Value) Text() string {
	lines := []string{text.Fence(string(v.Value) + v.Shown)}
	if v.Path != "" {
		lines = append(lines, "All of it is in "+v.Path)
	}
	return strings.Join(append(lines, v.Notes...), "\n")
}

func (b *Browser) bounded(encoded []byte) (v Value, err error) {
	if len(encoded) <= valueBytes {
		return Value{Value: encoded}, nil
	}
	v.Shown = text.Clip(string(encoded), valueBytes)
	v.Path, err = b.saveInState("results", ".json", encoded, keptFiles)
	return v, err
}

// Command is a protocol command for the current tab, or for the browser itself.
type Command struct {
	Method    string
	Params    map[string]json.RawMessage
	ToBrowser bool
	Timeout   time.Duration
}

// Send sends any command, and returns its result.
func (b *Browser) Send(ctx context.Context, command Command) (Value, error) {
	params, err := json.Marshal(command.Params)
	if err != nil {
		return Value{}, err
	} else if command.Params == nil {
		params = []byte("{}")
	}
	send := func(ctx context.Context, s wire.Session) (Value, error) {
		var result jsonv2.Value
		err := b.conn.Send(s.ID, command.Method, jsonv2.Value(params)).Wait(ctx, &result)
		if err == nil {
			b.followRawFetch(s, command.Method)
		}
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			code := map[int]fault.Code{wire.MethodNotFound: fault.NotFound, wire.InvalidParams: fault.InvalidArgument}[refusal.Code]
			err = fault.New(cmp.Or(code, fault.Failed), "%s: %s", text.Excerpt(command.Method, 80), text.ForModel(text.Excerpt(refusal.Error(), 500))).
				WithHint("Methods are named like Performance.getMetrics. Some need their domain's enable first, or browser: true.")
		}
		if err != nil {
			return Value{}, withCode(err)
		}
		return b.bounded(result)
	}
	if command.ToBrowser {
		ctx, cancel := context.WithTimeoutCause(ctx, command.Timeout,
			fault.New(fault.Timeout, "the browser has not answered after %s", text.Duration(command.Timeout)).WithHint("Pass a larger timeoutSeconds."))
		defer cancel()
		return send(ctx, b.root())
	}
	domain, _, _ := strings.Cut(command.Method, ".")
	needsRunningPage := domain == "Runtime" || domain == "Input" || domain == "Page"
	options := opOptions{timeout: command.Timeout, despiteDialog: true, despitePause: !needsRunningPage}
	return within(ctx, b, "", options, func(o *op) (Value, error) { return send(o.ctx, o.tab.main.Session) })
}
