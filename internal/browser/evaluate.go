package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// ScriptError is the code for an expression that threw.
const ScriptError fault.Code = "script_error"

// Evaluate runs JavaScript in the current page as its console would, and awaits the result.
func (b *Browser) Evaluate(ctx context.Context, expression string, timeout time.Duration) (Value, error) {
	return within(ctx, b, "", opOptions{timeout: timeout + briefTimeout}, func(o *op) (Value, error) {
		notice, err := o.pauseNotice()
		if err != nil {
			return Value{}, err
		}
		o.interceptTab()
		running, s := notice == "", o.tab.main.Session
		o.holders[s] = true // so that the result's handle is released
		if o.isObjectLiteral(expression) {
			expression = "(" + expression + ")"
		}
		// The browser ends a script that overruns, which would otherwise hang the page.
		result, err := wire.Call(o.ctx, s, runtime.Evaluate, runtime.EvaluateParams{
			Expression: expression, ObjectGroup: o.group, UserGesture: new(true), ReplMode: &running, AwaitPromise: &running,
			Timeout: runtime.TimeDelta(timeout.Milliseconds()),
		})
		if refusal, ok := errors.AsType[*wire.Error](err); ok && (strings.Contains(refusal.Message, "terminated") || refusal.Message == "Internal error") {
			err = fault.New(fault.Timeout, "the script was stopped after %s", text.Duration(timeout)).WithHint("Pass a larger timeoutSeconds, if it was meant to take long.")
		}
		if err != nil {
			return Value{}, err
		}
		value, err := o.export(result, running)
		if !running {
			value.Notes = []string{notice}
		}
		return value, err
	})
}

// isObjectLiteral tells {a: 1} from a block, as the console does. It runs nothing.
func (o *op) isObjectLiteral(expression string) bool {
	if expression = strings.TrimSpace(expression); !strings.HasPrefix(expression, "{") || !strings.HasSuffix(expression, "}") {
		return false
	}
	compiled, err := wire.Call(o.ctx, o.tab.main.Session, runtime.CompileScript, runtime.CompileScriptParams{Expression: "async () => (" + expression + ")"})
	return err == nil && compiled.ExceptionDetails == nil
}

func (o *op) export(result runtime.EvaluateResult, running bool) (Value, error) {
	remote, thrown := result.Result, result.ExceptionDetails
	if thrown == nil && remote.ObjectID != "" && remote.Type != "symbol" {
		exported, err := wire.Call(o.ctx, o.tab.main.Session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
			FunctionDeclaration: pageScript("export"), ObjectID: remote.ObjectID,
			AwaitPromise: &running, ObjectGroup: o.group,
			Arguments: []*runtime.CallArgument{{Value: jsonv2.Value(fmt.Sprint(running))}},
		})
		if err != nil {
			return Value{}, err
		}
		if thrown = exported.ExceptionDetails; thrown == nil {
			if remote = (&runtime.RemoteObject{Type: "undefined"}); json.Valid([]byte(capture.Describe(exported.Result))) {
				remote.Value = jsonv2.Value(capture.Describe(exported.Result))
			}
		}
	}
	if thrown != nil {
		m := o.b.newMapper(o.ctx)
		defer m.close()
		origin := capture.NewOrigin(o.tab.main.ID, o.b.Network.Cursor(), thrown.StackTrace)
		trace := text.Clip(m.Stack(origin, text.Head(capture.Exception(thrown), valueBytes)), 2000)
		return Value{}, fault.New(ScriptError, "the expression threw:\n%s", text.Fence(trace)).
			WithHint("It runs as in the console: the last expression is the result, and await works.")
	}
	if remote.Value == nil {
		return Value{Shown: text.Clip(capture.Describe(remote), valueBytes)}, nil
	}
	return o.b.bounded(remote.Value)
}
