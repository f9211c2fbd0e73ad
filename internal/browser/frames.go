package browser

import (
	"cmp"
	"context"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/wire"
)

// A frame is one document of a tab, as it was when the op looked.
type frame struct {
	*cdp.Frame
	session wire.Session
	parent  *frame
}

// frames returns the tab's frames, parents first. It leaves out those that
// don't answer, and those that show a file which the path rules refuse.
func (o *op) frames() ([]*frame, error) { return o.framesFrom(o.askForFrames()) }

func (o *op) askForFrames() *wire.Reply {
	return wire.Send(o.tab.main.Session, page.GetFrameTree, cdp.Empty{})
}

// framesFrom is frames for a question that was sent earlier, beside others.
func (o *op) framesFrom(asked *wire.Reply) ([]*frame, error) {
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
	var main page.GetFrameTreeResult
	if err := cmp.Or(context.Cause(o.ctx), asked.Wait(o.ctx, &main)); err != nil {
		return nil, err
	}
	if add(main.FrameTree, o.tab.main.Session); len(all) == 0 {
		return nil, forbiddenFile(main.FrameTree.Frame.URL)
	}
	ctx, cancel := context.WithTimeout(o.ctx, 3*briefTimeout)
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

// topFrame stands for the tab's main frame without asking the page. It has only an id and a session.
func (t *tab) topFrame() *frame {
	return &frame{Frame: &cdp.Frame{ID: t.mainFrame()}, session: t.main.Session}
}

func frameByID(frames []*frame, id cdp.FrameID) *frame {
	if i := slices.IndexFunc(frames, func(f *frame) bool { return f.ID == id }); i >= 0 {
		return frames[i]
	}
	return nil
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
