package browser

import (
	"context"
	"embed"
	"strings"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

//go:embed page
var pageScripts embed.FS

func pageScript(name string) string {
	source, _ := pageScripts.ReadFile("page/" + name + ".js")
	return string(source)
}

// declaration returns a function that runs an operation such as forms.focus, which page/forms.js defines.
func declaration(operation string) string {
	file, _, _ := strings.Cut(operation, ".")
	source := pageScript("dom") + pageScript(file)
	if file == "batch" {
		source += pageScript("search") + pageScript("forms")
	}
	return "function (...args) {\n" + source + "return " + operation + "(...args); }"
}

// A world is where the page scripts run: it shares a frame's DOM but none of its scripts' changes to built-ins.
type world struct {
	session wire.Session
	context runtime.ExecutionContextID
}

func (o *op) world(f *frame) (world, error) {
	if w, ok := o.worlds[f.ID]; ok {
		return w, nil
	}
	created, err := wire.Call(o.ctx, f.session, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: f.ID, WorldName: "bridge"})
	if err != nil {
		return world{}, err
	}
	o.worlds[f.ID], o.holders[f.session] = world{f.session, created.ExecutionContextID}, true
	return o.worlds[f.ID], nil
}

// script runs an operation of the page scripts on an element, and returns its value.
func script[T any](o *op, on element, operation string, args ...any) (T, error) {
	return startScript[T](o, on, operation, args...)()
}

// startScript is script without the wait, which it returns.
func startScript[T any](o *op, on element, operation string, args ...any) func() (T, error) {
	reply, err := o.send(on, true, operation, args)
	return func() (value T, _ error) {
		if err != nil {
			return value, err
		}
		result, err := o.result(reply, operation)
		if err == nil && result.Value != nil {
			err = wire.Decode(result.Value, &value)
		}
		return value, err
	}
}

func (o *op) call(on element, byValue bool, operation string, args []any) (*runtime.RemoteObject, error) {
	reply, err := o.send(on, byValue, operation, args)
	if err != nil {
		return nil, err
	}
	return o.result(reply, operation)
}

// send passes the arguments as values, so no text of a caller's is ever compiled.
func (o *op) send(on element, byValue bool, operation string, args []any) (*wire.Reply, error) {
	if err := context.Cause(o.ctx); err != nil {
		return nil, err
	}
	params := runtime.CallFunctionOnParams{
		FunctionDeclaration: declaration(operation), ObjectID: on.object, ObjectGroup: o.group,
		ReturnByValue: &byValue, AwaitPromise: new(true), Silent: new(true),
	}
	if on.object == "" {
		w, err := o.world(on.frame)
		if err != nil {
			return nil, err
		}
		params.ExecutionContextID = w.context
	}
	for _, arg := range args {
		encoded, err := wire.Encode(arg)
		if err != nil {
			return nil, err
		}
		params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: encoded})
	}
	return wire.Send(on.frame.session, runtime.CallFunctionOn, params), nil
}

func (o *op) result(reply *wire.Reply, operation string) (*runtime.RemoteObject, error) {
	var called runtime.CallFunctionOnResult
	err := reply.Wait(o.ctx, &called)
	if err == nil && called.ExceptionDetails != nil {
		err = fault.New(fault.Failed, "%s failed in the page: %s", operation, text.Excerpt(capture.Exception(called.ExceptionDetails), 300)).
			WithHint("Try a ref from browser_ax_tree, or browser_evaluate.")
	}
	return called.Result, err
}

// properties returns the own properties of a page object.
func (o *op) properties(f *frame, object runtime.RemoteObjectID) (map[string]*runtime.RemoteObject, error) {
	listed, err := wire.Call(o.ctx, f.session, runtime.GetProperties, runtime.GetPropertiesParams{ObjectID: object, OwnProperties: new(true)})
	properties := map[string]*runtime.RemoteObject{}
	for _, property := range listed.Result {
		properties[property.Name] = property.Value
	}
	return properties, err
}

// inner returns the element that an operation picks for e.
func (o *op) inner(e element, operation string, args ...any) (element, error) {
	picked, err := o.call(e, false, operation, args)
	if err != nil {
		return e, err
	}
	return element{e.frame, picked.ObjectID}, nil
}
