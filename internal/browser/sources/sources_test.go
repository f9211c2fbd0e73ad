package sources

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/workspace"
)

// A site is a Page that serves texts by URL.
type site map[string]string

func (site) Version(script string) string { return script }

func (s site) Script(ctx context.Context, script string) (string, string, error) {
	source, err := s.Fetch(ctx, script, script)
	return string(source), "", err
}

func (s site) Fetch(_ context.Context, _, address string) ([]byte, error) {
	if body, ok := s[address]; ok {
		return []byte(body), nil
	}
	return nil, errors.New("HTTP 404")
}

const bundle = "http://app.test/assets/app.js"

func bundled(script, sourceMap string) site {
	return site{bundle: script + "\n//# sourceMappingURL=app.js.map\n", bundle + ".map": sourceMap}
}

func mapOf(source, content, mappings string) string {
	data, _ := json.Marshal(mapFile{Version: 3, Sources: []string{source}, Contents: []string{content}, Mappings: mappings})
	return string(data)
}

func newView(t *testing.T, files map[string]string) *View {
	bed := testbed.New(t)
	for name, content := range files {
		bed.Write("project/"+name, content)
	}
	return new(Cache).View(t.Context(), workspace.Workspace{Root: bed.Dir("project")})
}

func TestFindingAPosition(t *testing.T) {
	section := func(line, column int, inner string) string {
		return fmt.Sprintf(`{"offset":{"line":%d,"column":%d},"map":%s}`, line, column, inner)
	}
	indexed := `{"version":3,"sections":[` + section(0, 0, mapOf("/a", "", "AAAA")) + "," +
		section(0, 50, mapOf("/b", "", "AAAA;AACA,UACA")) + "," + section(5, 0, mapOf("/c", "", "")) + "]}"
	for _, c := range []struct {
		name, sourceMap string
		line, column    int
		want            string
	}{
		{"within a mapping", mapOf("/a", "", "AAAA,UACE"), 1, 15, "/a:2:3"},
		{"a line without mappings", mapOf("/a", "", "AAAA;;AACA"), 2, 1, ""},
		{"before a line's first mapping", mapOf("/a", "", "AAAA;UACA"), 2, 3, ""},
		{"past the last line", mapOf("/a", "", "AAAA"), 9, 1, ""},
		{"a source that the map lacks", mapOf("/a", "", "AKAA"), 1, 1, ""},
		{"a guard and a byte order mark", "\ufeff)]}'\r\n" + mapOf("/a", "", "AAAA"), 1, 1, "/a:1:1"},
		{"a root", `{"version":3,"sourceRoot":"/src","sources":["a"],"mappings":"AAAA"}`, 1, 1, "/src/a:1:1"},
		{"before a section on its line", indexed, 1, 50, "/a:1:1"},
		{"a section's first column", indexed, 1, 51, "/b:1:1"},
		{"a section's second line", indexed, 2, 11, "/b:3:1"},
		{"an empty section", indexed, 6, 1, ""},
	} {
		m, err := parseMap([]byte(c.sourceMap), &url.URL{})
		got := ""
		if at, ok := m.find(c.line, c.column); ok {
			got = fmt.Sprintf("%s:%d:%d", at.url, at.line, at.column)
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
	for _, broken := range []string{"", "<html>", "{}", `{"version":3,"mappings":"g"}`} {
		if _, err := parseMap([]byte(broken), &url.URL{}); err == nil {
			t.Errorf("%q was taken for a map", broken)
		}
	}
}

func TestMapComments(t *testing.T) {
	for script, want := range map[string]string{
		"a()\n//# sourceMappingURL=a.map":                        "a.map",
		"a()\r\n//@ sourceMappingURL=a.map \r\n\r\n":             "a.map",
		"a()/*# sourceMappingURL=a.map */":                       "a.map",
		"//# sourceMappingURL=a.map\n//# sourceMappingURL=b.map": "b.map",
		"//# sourceMappingURL=a.map\n//# sourceURL=webpack:///a": "a.map",
		"//# sourceMappingURL=part.map\nb()":                     "",
		`eval("a()\n//# sourceMappingURL=data:,{}")`:             "",
		"const sourceMappingURL=1":                               "",
	} {
		if got := mapComment(script); got != want {
			t.Errorf("%q gave %q", script, got)
		}
	}
}

func TestWorkspacePaths(t *testing.T) {
	type tree = map[string]string
	for _, c := range []struct {
		name, source, content string
		files                 tree
		want                  string
	}{
		{"at the root", "../../src/a.ts", "x", tree{"src/a.ts": "x"}, "src/a.ts:1:1"},
		{"one of two apps", "../src/a.ts", "x", tree{"src/a.ts": "y", "web/src/a.ts": "x"}, "web/src/a.ts:1:1"},
		{"webpack", "webpack://shop/./src/a.ts?1f", "x", tree{"web/src/a.ts": "x"}, "web/src/a.ts:1:1"},
		{"built elsewhere", "/ci/job/web/a b.ts", "x", tree{"web/a b.ts": "x"}, "web/a b.ts:1:1"},
		{"saved on Windows", "../a.ts", "x\ny", tree{"web/a.ts": "\ufeffx\r\ny"}, "web/a.ts:1:1"},
		{"no content in the map", "../src/a.ts", "", tree{"web/src/a.ts": "x", "a/a.ts": "x"}, "web/src/a.ts:1:1"},
		{"edited below", "../src/a.ts", "x\ny", tree{"src/a.ts": "x\nz"}, "src/a.ts:1:1"},
		{"edited there", "../src/a.ts", "x", tree{"src/a.ts": "z"}, "src/a.ts:1:1 [the file has changed since]"},
		{"two alike", "../src/a.ts", "x", tree{"b/src/a.ts": "x", "c/src/a.ts": "x"}, "http://app.test/src/a.ts:1:1"},
		{"only the name", "../src/a.ts", "x", tree{"lib/a.ts": "z"}, "http://app.test/src/a.ts:1:1"},
		{"a secret", "../.env", "x", tree{".env": "x"}, "http://app.test/.env:1:1"},
	} {
		page := bundled("a()", mapOf(c.source, c.content, "AAAA"))
		if got := newView(t, c.files).Position(page, Frame{URL: bundle, Line: 1, Column: 1}).String(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestStacks(t *testing.T) {
	const source = "export function total() {\n  boom()\n}"
	page := bundled(`"😀";function e(){b()}`, mapOf("../a.ts", source, "cAAgB,IACd"))
	const deps = "http://app.test/node_modules/.vite/deps/"
	page[deps+"client-B2x_7Gy-.js"] = "//# sourceMappingURL=data:," + url.PathEscape(mapOf("../../scheduler/a.js", "", "AAAA"))
	got := newView(t, map[string]string{"a.ts": source}).Stack(page, strings.Join([]string{
		"Error: look at http://app.test/x.js:1:2",
		"    at Object.e (" + bundle + ":1:19)",
		"    at Array.map (<anonymous>)",
		"    at run (" + deps + "react-dom_client.js?v=1:5:1)",
		"    at Array.map (<anonymous>)",
		"    at async " + deps + "@dnd-kit_core.js:5:1",
		"    at " + deps + "client-B2x_7Gy-.js:1:1",
		"    at async http://app.test/gone.js:3:4",
	}, "\n"))
	want := strings.Join([]string{
		"Error: look at http://app.test/x.js:1:2",
		"    at Object.total (a.ts:2:3)",
		"    at Array.map (<anonymous>)",
		"    … 4 frames in react-dom, @dnd-kit/core, scheduler",
		"    at async (http://app.test/gone.js:3:4) [source map not read: HTTP 404]",
	}, "\n")
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTheCallerIsTheProjectsOwnCode(t *testing.T) {
	page := bundled("a();b()", `{"version":3,"sources":["/lib.js","/own.js"],"ignoreList":[0],"mappings":"AAAA,ICAA"}`)
	stack := []Frame{{URL: bundle, Line: 1, Column: 1}, {URL: bundle, Line: 1, Column: 5}}
	view := newView(t, nil)
	if got := view.Caller(page, stack).File; got != "http://app.test/own.js" {
		t.Errorf("got %s", got)
	}
	if got := view.Caller(page, stack[:1]); got.Library == "" {
		t.Errorf("got %+v", got)
	}
}
