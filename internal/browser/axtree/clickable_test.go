package axtree

import (
	"encoding/json"
	"fmt"
	"testing"
)

// The page is <body><div> <i class=bin> <span class=bin>Open</span> <button><i class=bin></button> </div>.
// The div and the first icon have handlers, the span and the button a hand cursor. Chrome's tree has neither i nor span.
const (
	clickableDOM = `{
		"strings": ["f", "#document", "BODY", "DIV", "I", "SPAN", "#text", "BUTTON", "class", "bin", "auto", "pointer", "visible"],
		"documents": [{"frameId": 0,
			"nodes": {
				"parentIndex": [-1, 0, 1, 2, 2, 4, 2, 6], "nodeName": [1, 2, 3, 4, 5, 6, 7, 4],
				"backendNodeId": [10, 11, 12, 13, 14, 15, 16, 17],
				"attributes": [[], [], [8, 9], [8, 9], [8, 9], [], [], [8, 9]], "isClickable": {"index": [2, 3, 7]}},
			"layout": {
				"nodeIndex": [2, 3, 4, 6, 7], "styles": [[10, 12], [10, 12], [11, 12], [11, 12], [11, 12]],
				"bounds": [[0, 0, 9, 9], [0, 0, 9, 9], [0, 0, 9, 9], [0, 0, 9, 9], [0, 0, 9, 9]]}}]}`
	clickableNodes = `[
		{"nodeId": "1", "role": {"value": "RootWebArea"}, "backendDOMNodeId": 10, "childIds": ["2", "3"]},
		{"nodeId": "2", "role": {"value": "StaticText"}, "name": {"value": "Open"}, "backendDOMNodeId": 15},
		{"nodeId": "3", "role": {"value": "button"}, "backendDOMNodeId": 16}]`
)

func TestPlainElementsThatTakeClicksAreListedInOrder(t *testing.T) {
	var snapshot Snapshot
	var document Document
	if json.Unmarshal([]byte(clickableDOM), &snapshot) != nil || json.Unmarshal([]byte(clickableNodes), &document.Nodes) != nil {
		t.Fatal("the sample is no JSON")
	}
	document.DOM = snapshot.Frame("f")
	got, _ := Build(&document).Render(1000, func(e Element) string { return fmt.Sprint(e.Node) })
	if want := "clickable (i.bin) [13]\nclickable \"Open\" [14]\nbutton [16]\n"; got != want {
		t.Errorf("got:\n%s", got)
	}
}
