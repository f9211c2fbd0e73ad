package editor

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/memorybed"
	"session-bridge/internal/tool"
)

func inMemory(t *testing.T) backEnd {
	t.Parallel()
	p := memoryProject(t)
	window := memorybed.New(p.root)
	p.useWindows(window)
	return p.on(string(memorybed.Kind), memoryUser{window})
}

func TestRevertGoesBackStepByStep(t *testing.T) {
	b := inMemory(t)
	file := b.write("count.txt", "0")
	for i := range 22 {
		b.mcp.OK("edit_apply", args{"file": file, "oldText": fmt.Sprint(i), "newText": fmt.Sprint(i + 1)})
	}
	testbed.Contains(t, b.mcp.OK("edit_revert", nil), "19 earlier edits")
	b.write(file, "the user's")
	b.mcp.Fails("edit_revert", nil, "stale")
	b.holds(file, "the user's")

	b.write(file, "20")
	testbed.Contains(t, b.mcp.Fails("edit_revert", nil, "stale"), "undone already")
	for i := 19; i >= 2; i-- {
		b.mcp.OK("edit_revert", nil)
		b.holds(file, fmt.Sprint(i))
	}
	b.mcp.Fails("edit_revert", nil, "not_found")
}

func TestOnlyAPreviewNeedsNoApproval(t *testing.T) {
	b := inMemory(t)
	before := b.snapshot()
	var shown string
	refuse := func(ctx context.Context, asked *tool.Tool, arguments json.RawMessage) error {
		shown = asked.Preview(ctx, arguments)
		return fault.New(fault.Denied, "no")
	}
	for more, allowed := range map[string]bool{
		`"preview": true`: true, `"preview": false`: false, `"preview": "editor"`: false,
		`"preview": true, "preview": false`: false, `"preview": true, "Preview": "editor"`: false,
	} {
		arguments := `{"file": "src/calc.go", "symbol": "AddNumbers", "newName": "Sum", ` + more + `}`
		_, err := b.runner.Run(t.Context(), tool.Request{Tool: "edit_rename", Arguments: json.RawMessage(arguments), Approve: refuse})
		equal(t, "allowed with "+more, err == nil, allowed)
	}
	testbed.Contains(t, shown, "3 files", "src/report.go +1 -1", "+func Sum(")
	b.unchanged(before)
}

func TestALongListLeadsWithItsTotalAndComesInSmallParts(t *testing.T) {
	b := inMemory(t)
	b.write("src/many.go", "package shop\n\nfunc Many() {\n"+strings.Repeat("\tAddNumbers(1, 2)\n", 200)+"}\n")
	place, seen := args{"file": b.source("calc"), "symbol": "AddNumbers"}, 0
	equal(t, "places in the JSON", len(b.call("code_references", place).Locations), 203)
	for seen < 203 {
		place["offset"] = seen
		part := b.mcp.OK("code_references", place)
		equal(t, "the start, and a size under 4 KB", fmt.Sprint(part[:11], len(part) < 4000), "203 places:true")
		if seen += strings.Count(part, "│"); seen < 203 {
			testbed.Contains(t, part, fmt.Sprintf("offset=%d ", seen))
		}
	}
	equal(t, "places in all parts", seen, 203)
	equal(t, "a rename under 4 KB", len(b.mcp.OK("edit_rename", renaming(place, "Sum"))) < 4000, true)
}

func TestAnOldErrorThatNamesARenamedSymbolIsNotNew(t *testing.T) {
	b := inMemory(t)
	b.write("src/wrong.go", "package shop\n\nvar Wrong = AddNumbers(1)\n")
	testbed.Contains(t, b.mcp.OK("edit_rename", args{"file": b.source("calc"), "symbol": "AddNumbers", "newName": "Sum"}), "No new errors")
	testbed.Contains(t, b.mcp.OK("edit_revert", nil), "No new errors")
}

// slowWindow's server never answers about one file.
type slowWindow struct {
	*memorybed.Window
	stalls string
}

type slowServer struct {
	lsp.Server
	stalls string
}

func (w slowWindow) Servers(ctx context.Context, path string) ([]lsp.Server, error) {
	servers, err := w.Window.Servers(ctx, path)
	return []lsp.Server{slowServer{servers[0], w.stalls}}, err
}

func (s slowServer) Request(ctx context.Context, method string, params, result any) error {
	if strings.Contains(fmt.Sprint(params), s.stalls) {
		<-ctx.Done()
		return ctx.Err()
	}
	return s.Server.Request(ctx, method, params, result)
}

func TestAnEditSaysWhenItsDependentsTakeTooLong(t *testing.T) {
	t.Parallel()
	p := memoryProject(t)
	p.remove(p.source("app")) // Its import would take the server time to load.
	p.wait = 6 * time.Second
	p.useWindows(slowWindow{memorybed.New(p.root), "shapes.go"})
	done := p.on("", nil).mcp.OK("edit_apply", args{"file": p.source("calc"), "oldText": "10", "newText": "11"})
	testbed.Contains(t, done, "Only 1 of at least 2 files", "limit of 2")
	testbed.Lacks(t, done, "No new errors")
}

func TestAGlobThatWouldTakeForeverIsRefused(t *testing.T) {
	b := inMemory(t)
	b.write(strings.Repeat("a", 40), "text")
	b.mcp.Fails("editor_search", args{"query": "text", "include": strings.Repeat("{a,a}", 30) + "b"}, "invalid_argument")
	for _, glob := range []string{strings.Repeat("*a", 30) + "b", strings.Repeat("**/", 200) + "b"} {
		testbed.Contains(t, b.mcp.OK("editor_search", args{"query": "text", "include": glob}), "matches no file")
	}
}
