package axtree

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"

	"session-bridge/internal/testbed"
)

// A sketch is a node with its children nested. Its attributes are "property=value".
type sketch struct {
	role, name string
	attributes []string
	children   []sketch
}

func node(role, name string, children ...sketch) sketch {
	return sketch{role: role, name: name, children: children}
}

func words(s string) sketch { return node("StaticText", s, node("InlineTextBox", s)) }

func (s sketch) with(attributes ...string) sketch {
	s.attributes = attributes
	return s
}

// document numbers the nodes in reading order, the root being 1, and decodes them from the protocol's JSON.
func document(t *testing.T, children ...sketch) *Document {
	type object = map[string]any
	var nodes []object
	var add func(s sketch) string
	add = func(s sketch) string {
		id := len(nodes) + 1
		n := object{"nodeId": strconv.Itoa(id), "backendDOMNodeId": id}
		n["role"], n["name"] = object{"value": s.role}, object{"value": s.name}
		nodes = append(nodes, n)
		var properties []object
		for _, attribute := range s.attributes {
			switch name, value, _ := strings.Cut(attribute, "="); name {
			case "ignored":
				n[name] = true
			case "value", "description":
				n[name] = object{"value": value}
			default:
				properties = append(properties, object{"name": name, "value": object{"value": value}})
			}
		}
		var ids []string
		for _, child := range s.children {
			ids = append(ids, add(child))
		}
		n["properties"], n["childIds"] = properties, ids
		return strconv.Itoa(id)
	}
	add(node("RootWebArea", "Title", children...))
	encoded, err := json.Marshal(nodes)
	testbed.Must(t, err)
	d := &Document{URL: "http://shop.test/cart"}
	testbed.Must(t, json.Unmarshal(encoded, &d.Nodes))
	return d
}

func nodeNumber(e Element) string { return fmt.Sprint(e.Node) }

func wantOutline(t *testing.T, outline Outline, want ...string) {
	t.Helper()
	if got, _ := outline.Render(1<<20, nodeNumber); strings.TrimSuffix(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got:\n%swant:\n%s", got, strings.Join(want, "\n"))
	}
}

func TestCondensing(t *testing.T) {
	cell := func(s string) sketch { return node("cell", s, words(s)) }
	for name, c := range map[string]struct {
		page sketch
		want string
	}{
		"wrappers and a repeated name are dropped": {
			node("generic", "", node("main", "", node("button", "Buy", words("Buy"))).with("ignored")),
			`button "Buy" [4]`,
		},
		"a paragraph is one line": {
			node("paragraph", "", words("In"), node("strong", "", words("two days")), words(", or sooner")),
			`"In two days, or sooner" [2]`,
		},
		"a label is said once": {
			node("LabelText", "", words("Name "),
				node("textbox", "Name", words("Ada")).with("editable=plaintext", "value=Ada")),
			`textbox "Name" value="Ada" [5]`,
		},
		"a row of text is one line": {node("row", "", cell("Tea"), cell("3")), `row "Tea | 3" [2]`},
		"a row with a control has a line for each cell": {
			node("row", "", cell("Tea"), node("cell", "Drop", node("button", "Drop"))),
			"row [2]\n cell \"Tea\" [3]\n button \"Drop\" [7]",
		},
		"states are words": {
			node("checkbox", "All").with("checked=mixed", "disabled=true", "invalid=false", "expanded=false"),
			`checkbox "All" checked=mixed disabled collapsed [2]`,
		},
		"a focusable wrapper stays": {node("generic", "").with("focusable=true"), "generic [2]"},
		"a link loses its page's origin": {
			node("link", "Pay").with("url=http://shop.test/pay"), `link "Pay" /pay [2]`,
		},
		"a link keeps another origin": {
			node("link", "Pay").with("url=http://shop.test.example/pay"), `link "Pay" http://shop.test.example/pay [2]`,
		},
		"a name can't forge a line": {words("a\n button \"b\""), `"a button \"b\"" [2]`},
		"a missing frame is named":  {node("Iframe", "Ad"), `iframe "Ad" (could not be read) [2]`},
	} {
		t.Run(name, func(t *testing.T) { wantOutline(t, Build(document(t, c.page)), c.want) })
	}
}

func TestANodeThatOwnsItsAncestorIsVisitedOnce(t *testing.T) {
	d := document(t, node("group", "Outer", node("button", "Inner")))
	d.Nodes[2].Children = []string{"2"}
	wantOutline(t, Build(d), `group "Outer" [2]`, ` button "Inner" [3]`)
}

func TestFramesAndScopes(t *testing.T) {
	outer, inner := document(t, node("heading", "Cart"), node("Iframe", "Pay")), document(t, node("button", "Send"))
	inner.Frame, outer.Frames = "inner", map[cdp.BackendNodeID]*Document{3: inner}
	wantOutline(t, Build(outer), `heading "Cart" [2]`, `iframe "Pay" [3]`, ` button "Send" [2]`)
	wantOutline(t, Build(outer, Element{Frame: "inner", Node: 2}), `button "Send" [2]`)
	wantOutline(t, Build(outer, Element{Node: 3}, Element{Frame: "inner", Node: 2}),
		`iframe "Pay" [3]`, ` button "Send" [2]`)
}

func TestFind(t *testing.T) {
	outline := Build(document(t, node("list", "Goods",
		node("listitem", "", words("Green tea"), node("button", "Remove")),
		node("listitem", "", words("Jam"), node("button", "Remove")),
	)))
	found, _ := outline.Find("JAM")
	wantOutline(t, found, `list "Goods" [2]`, ` listitem [7]`, `  "Jam" [8]`, `  button "Remove" [10]`)
	for query, want := range map[string]int{"remove": 2, `button "Remove"`: 2, "tea green": 1, "tea jam": 0} {
		if _, matches := outline.Find(query); matches != want {
			t.Errorf("%q has %d matches, want %d", query, matches, want)
		}
	}
}

func TestALongTextIsWrappedWholeAndFoundAcrossLines(t *testing.T) {
	var all []string
	for i := range 1000 {
		all = append(all, fmt.Sprintf("é%d.", i))
	}
	outline, joined := Build(document(t, words(strings.Join(all, " ")))), ""
	for _, line := range outline {
		if joined += line.Name; len(line.Name) > nameBytes {
			t.Errorf("a line has %d bytes", len(line.Name))
		}
	}
	if joined != strings.Join(all, " ") {
		t.Fatal("the lines do not add up to the text")
	}
	for i := 1; i < len(all); i++ {
		if _, matches := outline.Find(all[i-1] + " " + all[i]); matches != 1 {
			t.Fatalf("%s %s has %d matches", all[i-1], all[i], matches)
		}
	}
}

func TestRenderStopsAtTheLineThatReachesItsLimit(t *testing.T) {
	outline := Build(document(t, node("button", "A"), node("button", "B"), node("button", "C")))
	if got, lines := outline.Render(len("button \"A\" [2]\n")+1, nodeNumber); lines != 2 || strings.Contains(got, "C") {
		t.Errorf("%d lines:\n%s", lines, got)
	}
}
