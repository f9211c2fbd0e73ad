package browser

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domsnapshot"

	"session-bridge/internal/browser/axtree"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	treePageBytes = 14000
	// treeTimeout is long because Chrome takes seconds for every 10,000 elements.
	treeTimeout = 2 * time.Minute
	// snapshotLifetime is how long a snapshot can be paged, since a page also changes by itself.
	snapshotLifetime = 2 * time.Minute
	// hugeTree is the number of nodes whose memory is worth handing back at once.
	hugeTree = 20000
)

// TreeQuery selects part of a tab's accessibility tree.
type TreeQuery struct {
	Tab string
	// Target limits the tree to one element.
	Target string
	Find   string
	// Offset is the number of lines to skip, or if negative to keep at the end.
	// A positive one continues the last snapshot, so that pages fit together.
	Offset int
}

// A snapshot is the tree that was last read from a tab. An action or a navigation discards it.
type snapshot struct {
	target  string
	outline axtree.Outline
	taken   time.Time
}

// Tree is a page of an accessibility tree.
type Tree struct {
	Page Tab    `json:"page"`
	Tree string `json:"tree"`
	// Offset and Lines place the page among Total lines.
	Offset int `json:"offset"`
	Lines  int `json:"lines"`
	Total  int `json:"total"`
	// Matches counts the lines that a search found.
	Matches *int   `json:"matches,omitempty"`
	Paused  string `json:"paused,omitempty"`
}

// treeRequests are the questions that every reading of a tree starts with. They are sent
// together, so that the page does not idle between them.
type treeRequests struct{ frames, mainTree, mainDOM *wire.Reply }

func (o *op) requestTree() *treeRequests {
	main := o.tab.main.Session
	return &treeRequests{
		frames:   o.askForFrames(),
		mainTree: wire.Send(main, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{}),
		mainDOM:  requestDOM(main),
	}
}

func requestDOM(s wire.Session) *wire.Reply {
	return wire.Send(s, domsnapshot.CaptureSnapshot, domsnapshot.CaptureSnapshotParams{ComputedStyles: axtree.Styles})
}

// Tree reads a tab's accessibility tree, across shadow roots and frames.
func (b *Browser) Tree(ctx context.Context, query TreeQuery) (Tree, error) {
	var tree Tree
	var t *tab
	var last *snapshot
	var requests *treeRequests
	// A page that hangs is given up on here, well before the time that a large tree may take.
	options := opOptions{timeout: pageTimeout, despitePause: true}
	_, err := within(ctx, b, query.Tab, options, func(o *op) (_ bool, err error) {
		t, last = o.tab, o.continued(query)
		probes := o.sendProbes()
		if last == nil && query.Target == "" {
			requests = o.requestTree()
		}
		if err = o.readProbes(o.ctx, probes); fault.Is(err, PagePaused) {
			tree.Paused, err = o.pauseNotice()
		}
		return true, err
	})
	if err != nil {
		return tree, err
	}
	about := make(chan Tab, 1)
	go func() { about <- b.describe(ctx, t) }()
	// A target is looked up by script, which a paused page does not finish.
	return on(ctx, b, t, opOptions{timeout: treeTimeout, despitePause: query.Target == ""}, func(o *op) (Tree, error) {
		var outline axtree.Outline
		if last != nil {
			outline = last.outline
		} else if outline, err = o.outline(query.Target, requests); err != nil {
			return tree, err
		}
		if query.Find != "" {
			tree.Matches = new(0)
			outline, *tree.Matches = outline.Find(query.Find)
		}
		if tree.Total, tree.Offset = len(outline), query.Offset; query.Offset < 0 {
			tree.Offset = max(0, len(outline)+query.Offset)
		} else if query.Offset > 0 && query.Offset >= len(outline) {
			return tree, fault.New(fault.InvalidRange, "the tree has only %s", text.Count(len(outline), "line")).WithHint("Pass a smaller offset, or a negative one to count from the end.")
		}
		tree.Tree, tree.Lines = outline[tree.Offset:].Render(treePageBytes, o.ref)
		if tree.Page = <-about; query.Target != "" {
			tree.Page = b.describe(ctx, t)
		}
		return tree, nil
	})
}

// continued returns the last snapshot, if the query asks for a further page of it.
func (o *op) continued(query TreeQuery) (last *snapshot) {
	o.b.locked(func() { last = o.tab.snapshot })
	if query.Offset > 0 && last != nil && last.target == query.Target && time.Since(last.taken) < snapshotLifetime {
		return last
	}
	return nil
}

// outline takes a new snapshot. With a target, which may have to be waited for, it sends the requests itself.
func (o *op) outline(target string, requests *treeRequests) (axtree.Outline, error) {
	var scope []axtree.Element
	if target != "" {
		e, err := o.locate(Target{Query: target}, func(element) error { return nil })
		if err != nil {
			return nil, err
		}
		if scope, err = o.subtree(e); err != nil {
			return nil, err
		}
		requests = o.requestTree()
	}
	root, nodes, err := o.documents(requests)
	if err != nil {
		return nil, err
	}
	outline := axtree.Build(root, scope...)
	o.b.locked(func() { o.tab.snapshot = &snapshot{target, outline, time.Now()} })
	if nodes > hugeTree {
		go debug.FreeOSMemory()
	}
	return outline, nil
}

// subtree returns an element and its nearest descendants, which stand for it if
// it is a mere wrapper: Chrome leaves those out of the accessibility tree.
func (o *op) subtree(e element) (elements []axtree.Element, err error) {
	described, err := wire.Call(o.ctx, e.frame.session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: e.object, Depth: new(int64(4)), Pierce: new(true)})
	if err != nil {
		return nil, err
	}
	for nodes := []*cdp.Node{described.Node}; len(nodes) > 0; nodes = nodes[1:] {
		elements = append(elements, axtree.Element{Frame: e.frame.ID, Loader: e.frame.LoaderID, Node: nodes[0].BackendNodeID})
		nodes = append(append(nodes, nodes[0].Children...), nodes[0].ShadowRoots...)
	}
	return elements, nil
}

// documents fetches every frame's nodes at once, and nests them.
func (o *op) documents(requests *treeRequests) (root *axtree.Document, nodes int, err error) {
	frames, err := o.framesFrom(requests.frames)
	if err != nil {
		return nil, 0, err
	}
	trees, owners := make([]*wire.Reply, len(frames)), make([]*wire.Reply, len(frames))
	for i, f := range frames {
		if trees[i] = requests.mainTree; f.parent != nil {
			trees[i] = wire.Send(f.session, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{FrameID: f.ID})
			owners[i] = wire.Send(f.parent.session, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: f.ID})
		}
	}
	snapshots := o.snapshots(frames, requests.mainDOM)
	byFrame := map[cdp.FrameID]*axtree.Document{}
	for i, f := range frames {
		var result struct {
			Nodes []axtree.Node `json:"nodes"`
		}
		if err := trees[i].Wait(o.ctx, &result); err != nil && (f.parent == nil || o.ctx.Err() != nil) {
			return nil, 0, err
		}
		nodes += len(result.Nodes)
		byFrame[f.ID] = &axtree.Document{Frame: f.ID, Loader: f.LoaderID, URL: f.URL, Nodes: result.Nodes, Frames: map[cdp.BackendNodeID]*axtree.Document{}}
		byFrame[f.ID].DOM = snapshots(f.session).Frame(f.ID)
		var owner dom.GetFrameOwnerResult
		if f.parent != nil && owners[i].Wait(o.ctx, &owner) == nil {
			byFrame[f.parent.ID].Frames[owner.BackendNodeID] = byFrame[f.ID]
		}
	}
	return byFrame[frames[0].ID], nodes, nil
}

// snapshots asks the frames' other processes for their DOM, and returns a function that waits for one.
func (o *op) snapshots(frames []*frame, mainDOM *wire.Reply) func(wire.Session) axtree.Snapshot {
	replies := map[wire.Session]func() axtree.Snapshot{}
	for _, f := range frames {
		if replies[f.session] != nil {
			continue
		}
		reply := mainDOM
		if f.parent != nil {
			reply = requestDOM(f.session)
		}
		replies[f.session] = sync.OnceValue(func() (snapshot axtree.Snapshot) {
			if reply.Wait(o.ctx, &snapshot) != nil {
				return axtree.Snapshot{}
			}
			return snapshot
		})
	}
	return func(s wire.Session) axtree.Snapshot { return replies[s]() }
}

// Text renders the tree for a model.
func (t Tree) Text() string {
	lines := []string{text.Fence("Page " + t.Page.String() + "\n" + t.Tree)}
	if t.Matches != nil {
		lines = append(lines, text.Count(*t.Matches, "matching line")+".")
	} else if t.Total == 0 {
		lines = append(lines, "Nothing here is exposed to assistive technology.")
	}
	if end := t.Offset + t.Lines; end < t.Total {
		lines = append(lines, fmt.Sprintf("Cut after line %d of %d. Pass offset=%d for more, a negative offset for the end, or narrow with find or target.", end, t.Total, end))
	} else if t.Offset > 0 {
		lines = append(lines, fmt.Sprintf("Lines %d to %d, the end.", t.Offset+1, end))
	}
	return strings.TrimSpace(strings.Join(append(lines, t.Paused), "\n"))
}
