package browser

import (
	"context"
	_ "embed"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

//go:embed page.js
var pageScript string

// A frame is one document of a tab, as it was when the op looked.
type frame struct {
	*cdp.Frame
	session wire.Session
	parent  *frame
}

// frames returns the tab's frames, parents first. It leaves out those that
// don't answer, and those that show a file which the path rules refuse.
func (o *op) frames() ([]*frame, error) {
	var all []*frame
	var add func(tree *page.FrameTree, s wire.Session)
	add = func(tree *page.FrameTree, s wire.Session) {
		f := &frame{Frame: tree.Frame, session: s, parent: frameByID(all, tree.Frame.ParentID)}
		if (f.parent != nil || len(all) == 0) && o.b.mayShow(f.URL) {
			all = append(all, f)
			for _, child := range tree.ChildFrames {
				add(child, s)
			}
		}
	}
	main, err := wire.Call(o.ctx, o.tab.main.Session, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	if add(main.FrameTree, o.tab.main.Session); len(all) == 0 {
		return nil, forbiddenFile(main.FrameTree.Frame.URL)
	}
	ctx, cancel := context.WithTimeout(o.ctx, 3*briefPatience)
	defer cancel()
	others := slices.DeleteFunc(o.sessions(), func(s *session) bool { return s == o.tab.main })
	var replies []*wire.Reply
	for _, s := range others {
		replies = append(replies, wire.Send(s.Session, page.GetFrameTree, cdp.Empty{}))
	}
	for i, reply := range replies {
		var result page.GetFrameTreeResult
		if reply.Wait(ctx, &result) == nil {
			add(result.FrameTree, others[i].Session)
		}
	}
	return all, context.Cause(o.ctx)
}

func frameByID(frames []*frame, id cdp.FrameID) *frame {
	if i := slices.IndexFunc(frames, func(f *frame) bool { return f.ID == id }); i >= 0 {
		return frames[i]
	}
	return nil
}

// A world is where page.js runs: it shares a frame's DOM but none of its scripts' changes to built-ins.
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
	o.worlds[f.ID] = world{f.session, created.ExecutionContextID}
	return o.worlds[f.ID], nil
}

// An element is a handle on a node. Without an object it stands for its frame's document.
type element struct {
	frame  *frame
	object runtime.RemoteObjectID
}

func (o *op) resolve(f *frame, node cdp.BackendNodeID) (element, error) {
	w, err := o.world(f)
	if err != nil {
		return element{}, err
	}
	resolved, err := wire.Call(o.ctx, f.session, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node, ExecutionContextID: w.context, ObjectGroup: o.group})
	if err != nil {
		return element{}, err
	}
	return element{f, resolved.Object.ObjectID}, nil
}

// owner returns the iframe element that holds f.
func (o *op) owner(f *frame) (element, error) {
	found, err := wire.Call(o.ctx, f.parent.session, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: f.ID})
	if err != nil {
		return element{}, err
	}
	return o.resolve(f.parent, found.BackendNodeID)
}

func (o *op) describeNode(e element) (*cdp.Node, error) {
	described, err := wire.Call(o.ctx, e.frame.session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: e.object})
	return described.Node, err
}

// script runs one of page.js's operations on an element, and returns its value.
func script[T any](o *op, on element, operation string, args ...any) (value T, err error) {
	result, err := o.call(on, true, operation, args)
	if err == nil && result.Value != nil {
		err = wire.Decode(result.Value, &value)
	}
	return value, err
}

// call passes the arguments as values, so no text of a caller's is ever compiled.
func (o *op) call(on element, byValue bool, operation string, args []any) (*runtime.RemoteObject, error) {
	params := runtime.CallFunctionOnParams{
		FunctionDeclaration: pageScript, ObjectID: on.object, ObjectGroup: o.group, ReturnByValue: &byValue, AwaitPromise: new(true), Silent: new(true),
	}
	if on.object == "" {
		w, err := o.world(on.frame)
		if err != nil {
			return nil, err
		}
		params.ExecutionContextID = w.context
	}
	for _, arg := range append([]any{operation}, args...) {
		encoded, err := wire.Encode(arg)
		if err != nil {
			return nil, err
		}
		params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: encoded})
	}
	called, err := wire.Call(o.ctx, on.frame.session, runtime.CallFunctionOn, params)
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
