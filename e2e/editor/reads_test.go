package editor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/tool"
)

// lineOf is the line on which the text first stands in a file.
func (p *project) lineOf(file, text string) int {
	before, _, found := strings.Cut(p.read(file), text)
	if !found {
		p.bed.T.Fatalf("%s lacks %q", file, text)
	}
	return strings.Count(before, "\n") + 1
}

// at is how a result names the line on which the text first stands.
func (p *project) at(file, text string) string {
	return fmt.Sprintf("%s:%d:", file, p.lineOf(file, text))
}

// firstPlace reads the first location in a result's text.
func firstPlace(t *testing.T, said string) location {
	t.Helper()
	match := regexp.MustCompile(`(?m)^(.+):(\d+):(\d+)( \[external\])? │ (.*)$`).FindStringSubmatch(said)
	if match == nil {
		t.Fatalf("no place in:\n%s", said)
	}
	line, _ := strconv.Atoi(match[2])
	column, _ := strconv.Atoi(match[3])
	return location{File: match[1], Line: line, Column: column, External: match[4] != "", Text: match[5]}
}

func (p *project) remove(files ...string) {
	for _, file := range files {
		testbed.Must(p.bed.T, os.RemoveAll(p.path(file)))
	}
	p.declareModules()
}

func coldIndex(t *testing.T, b backEnd) {
	testbed.Contains(t, b.mcp.OK("code_symbols", args{"query": "Circle"}), b.at(b.source("shapes"), map[bool]string{false: "Circle", true: "struct Circle"}[b.extension == "rs"]))
	found := b.mcp.OK("code_references", args{"file": b.source("calc"), "symbol": "AddNumbers"})
	testbed.Contains(t, found, b.at(b.source("app"), "AddNumbers(Limit"), b.at(b.source("report"), "AddNumbers(2"))
	equal(t, "says headless", strings.Contains(found, "headless"), b.kind == "headless")
}

func reading(t *testing.T, b backEnd) {
	file := b.write("notes.txt", "one\ntwo\nthree\nfour")
	found := b.call("editor_read", args{"file": file, "startLine": 2, "endLine": 3})
	equal(t, "text", found.Text, "two\nthree\n")
	equal(t, "unsaved", found.Unsaved, any(false))
	equal(t, "editor", found.Editor, b.kind)
	equal(t, "the version of the whole", b.call("editor_read", args{"file": b.path(file), "endLine": 99}).Version, found.Version)

	b.write(file, strings.Repeat("a line of twenty b.\n", 5000)+"the end\n")
	first := b.mcp.OK("editor_read", args{"file": file})
	testbed.Contains(t, first, "lines 1-1500 of 5001", "startLine=1501")
	testbed.Lacks(t, first, fmt.Sprint(found.Version))
	testbed.Contains(t, b.mcp.OK("editor_read", args{"file": file, "startLine": 4000}), "the end")
}

func searching(t *testing.T, b backEnd) {
	defer b.remove("docs", "out", "node_modules")
	for _, file := range []string{"docs/guide.md", "out/bundle.md", "node_modules/left/pad.md"} {
		b.write(file, "Call\r\n«é😀» AddNumbers.\r\n")
	}
	all := b.mcp.OK("editor_search", args{"query": "AddNumbers"})
	testbed.Contains(t, all, "docs/guide.md:2:6 │ «é😀» AddNumbers.", b.at(b.source("calc"), "AddNumbers"))
	testbed.Lacks(t, all, "out/", "node_modules")

	found := b.call("editor_search", args{"query": `add\w+\.$`, "regex": true, "ignoreCase": true, "include": "*.md"})
	equal(t, "hits", len(found.Locations), 1)
	equal(t, "hit", found.Locations[0], location{File: b.path("docs/guide.md"), Line: 2, Column: 6, Text: "«é😀» AddNumbers."})
	equal(t, "complete", found.Complete, true)
	testbed.Lacks(t, b.mcp.OK("editor_search", args{"query": "AddNumbers", "include": "src/**"}), "docs/")
	b.mcp.Fails("editor_search", args{"query": "(", "regex": true}, "invalid_argument")
}

func secretsAndEscapes(t *testing.T, b backEnd) {
	outside := b.bed.Write("outside.txt", secret)
	testbed.Must(t, os.Symlink(outside, b.path("escape.txt")))
	testbed.Must(t, os.Symlink(".env", b.path("innocent.txt")))
	defer b.remove("escape.txt", "innocent.txt", "secrets")
	b.write("secrets/db.yml", secret)
	for _, file := range []string{".env", "secrets/db.yml", "innocent.txt", "escape.txt", "../outside.txt", outside} {
		b.mcp.Fails("editor_read", args{"file": file}, "denied")
		b.mcp.Fails("diagnostics_get", args{"file": file}, "denied")
		b.mcp.Fails("edit_apply", args{"file": file, "oldText": "hunter2", "newText": "x", "preview": true}, "denied")
	}
	testbed.Contains(t, b.mcp.OK("editor_search", args{"query": "hunter2"}), "No matches.")
}

func navigation(t *testing.T, b backEnd) {
	calc, app, shapes := b.source("calc"), b.source("app"), b.source("shapes")
	use := b.lineOf(app, "AddNumbers(Limit")
	found := b.mcp.OK("code_definition", args{"file": app, "symbol": "AddNumbers", "line": use})
	testbed.Contains(t, found, "1 place:")
	definition := firstPlace(t, found)
	equal(t, "file", definition.File, calc)
	equal(t, "the text at its column", strings.Split(b.read(calc), "\n")[definition.Line-1][definition.Column-1:][:11], "AddNumbers(")

	for _, place := range []args{
		{"file": calc, "line": definition.Line, "column": definition.Column}, {"file": calc, "line": definition.Line},
		// On this line the name first stands in a string.
		{"file": b.source("report"), "symbol": "AddNumbers", "line": b.lineOf(b.source("report"), "AddNumbers(2")},
		{"file": app, "symbol": "AddNumbers"}, {"file": app, "line": use}, {"file": app, "symbol": "AddNumbers", "line": use + 2},
	} {
		references := b.mcp.OK("code_references", place)
		testbed.Contains(t, references, b.at(app, "AddNumbers(Limit"), b.at(b.source("report"), "AddNumbers(2"))
		testbed.Lacks(t, references, b.at(calc, "AddNumbers gives"))
		if b.extension == "ts" {
			_, dynamic, _ := strings.Cut(references, "dynamic import")
			testbed.Contains(t, dynamic, b.at("src/lazy.ts", "calc.AddNumbers"))
		}
	}
	testbed.Contains(t, b.mcp.OK("code_implementations", args{"file": shapes, "symbol": "Shape"}), b.at(shapes, "Square"), b.at(shapes, "Circle"))
	testbed.Contains(t, b.mcp.OK("code_definition", args{"file": shapes, "symbol": "Circle.Area"}), fmt.Sprintf("%s:%d:", shapes, b.lineOf(shapes, "return 3")-1))
	testbed.Contains(t, b.mcp.OK("code_hover", args{"file": app, "symbol": "AddNumbers"}), cmp.Or(b.signature, "AddNumbers(a"), "gives the sum of two numbers")
	testbed.Contains(t, b.mcp.OK("code_symbols", args{"file": shapes}), cmp.Or(b.shapeKind, "interface")+" Shape", "Square", "Area")
	testbed.Contains(t, b.mcp.OK("code_call_hierarchy", args{"file": calc, "symbol": "AddNumbers"}), "function Total", "function Report", "call at "+b.at(app, "AddNumbers(Limit"))
	outgoing := args{"file": app, "symbol": "Total", "direction": "outgoing"}
	if b.server == "clangd" && b.mcp.Call("code_call_hierarchy", outgoing).IsError {
		// It has these from version 20 on.
		b.mcp.Fails("code_call_hierarchy", outgoing, "unsupported")
		return
	}
	testbed.Contains(t, b.mcp.OK("code_call_hierarchy", outgoing), "function AddNumbers", "call at "+b.at(app, "AddNumbers(Limit"))
}

func dependencies(t *testing.T, b backEnd) {
	place := args{"file": b.source("app"), "symbol": b.dependency}
	found := firstPlace(t, b.mcp.OK("code_definition", place))
	equal(t, "external", found.External, true)
	testbed.Contains(t, found.Text, b.dependency)
	testbed.Contains(t, b.mcp.OK("editor_read", args{"file": found.File, "startLine": found.Line, "endLine": found.Line}), b.dependency, "[external]")
	b.mcp.Fails("editor_read", args{"file": filepath.Join(filepath.Dir(found.File), "unmentioned")}, "denied")
	b.mcp.Fails("edit_apply", args{"file": found.File, "oldText": found.Text, "newText": "x", "preview": true}, "denied")

	peer := b.peer()
	place["peer"] = "shop"
	shared := peer.OK("code_definition", place)
	testbed.Contains(t, shared, found.File, "[external]")
	testbed.Lacks(t, shared, found.Text)
	peer.Fails("code_hover", place, "denied")
	peer.Fails("editor_read", args{"file": found.File, "peer": "shop"}, "denied")
}

// peer starts the project's session as shop, and returns another one elsewhere.
func (p *project) peer() client {
	if p.runner != nil {
		return inProcess{t: p.bed.T, runner: p.runner, peer: &tool.Peer{Shared: []string{string(tool.GroupEditor)}}}
	}
	p.mcp.OK("mesh_start", args{"name": "shop"})
	peer := p.bed.MCP(p.bed.Dir("elsewhere"), "--approvals", "client")
	peer.OK("mesh_start", nil)
	return peer
}

func failureModes(t *testing.T, b backEnd) {
	calc := b.source("calc")
	testbed.Contains(t, b.mcp.Fails("code_references", args{"file": calc, "symbol": "AddNumbres"}, "not_found"), "AddNumbers")
	b.mcp.Fails("code_definition", args{"file": calc, "symbol": "gives"}, "not_found")
	b.mcp.Fails("code_symbols", args{"query": "Zzyzx"}, "not_found")
	b.mcp.Fails("code_definition", args{"file": b.source("missing"), "line": 1}, "not_found")
	b.mcp.Fails("code_references", args{"file": b.source("shapes"), "symbol": "Area"}, "ambiguous")
	b.mcp.Fails("code_hover", args{"file": calc}, "invalid_argument")
	b.mcp.Fails("code_hover", args{"file": calc, "line": 999}, "invalid_range")
	b.mcp.Fails("code_hover", args{"file": calc, "line": 1, "column": 999}, "invalid_range")
	for _, span := range [][2]int{{999, 1000}, {3, 2}, {-1, 2}} {
		b.mcp.Fails("editor_read", args{"file": calc, "startLine": span[0], "endLine": span[1]}, "invalid_range")
	}
	b.mcp.Fails("editor_read", args{"file": "src"}, "invalid_argument")
	b.mcp.Fails("editor_read", args{"file": b.write("picture.png", "\x89PNG\x00\x00")}, "unsupported")
	b.mcp.Fails("code_hover", args{"file": b.write("notes.txt", "words\n"), "line": 1, "column": 1}, "unsupported")
}

func languages(t *testing.T, b backEnd) {
	server := map[bool]string{false: b.server, true: "vscode.typescript-language-features"}[b.kind == "vscode"]
	defer b.remove(b.write("tool.rb", "puts 1\n"))
	testbed.Contains(t, b.mcp.OK("editor_languages", nil), server+" answers (definition, references", "Formatter: ", "ruby (1 file): no language server")
	capabilities := b.mcp.OK("bridge_capabilities", nil)
	testbed.Contains(t, capabilities, server+" answers", "edit_rename")
	supported, _, _ := strings.Cut(capabilities, "Lacks:")
	equal(t, "claims unsaved text", strings.Contains(supported, "unsavedText"), b.kind != "headless")
	equal(t, "claims the Refactor Preview", strings.Contains(supported, "refactorPreview"), b.kind == "vscode")
}

func freshDiagnostics(t *testing.T, b backEnd) {
	user := b.write(b.source("user"), b.unopenedUser)
	testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": user}), "error: ")
	unopened := b.write(b.source("unopened"), fmt.Sprintf(b.constant, "Unopened", `"text"`))
	testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": user}), "No problems.")
	testbed.Contains(t, b.mcp.OK("diagnostics_get", nil), unopened+":3:", "error: ")
	testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": unopened}), "1 problem:\n"+unopened+":3:", "error: ")
	b.write(unopened, fmt.Sprintf(b.constant, "Unopened", "1"))
	testbed.Contains(t, b.mcp.OK("diagnostics_get", nil), "No problems.")

	b.remove(unopened)
	testbed.Eventually(t, "the loss of a file to show", func() bool { return strings.Contains(b.mcp.OK("diagnostics_get", args{"file": user}), "error: ") })
	b.write(unopened, fmt.Sprintf(b.constant, "Unopened", "2"))
	testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": user}), "No problems.")

	file := b.source("flipping")
	for round := range *rounds {
		unknown := fmt.Sprint("unknown", round)
		b.write(file, fmt.Sprintf(b.constant, "Flipping", unknown))
		broken := b.mcp.OK("diagnostics_get", args{"file": file})
		testbed.Contains(t, broken, cmp.Or(b.undefined, unknown))
		equal(t, "errors in "+broken, strings.Count(broken, "error: "), 1)
		b.write(file, fmt.Sprintf(b.constant, "Flipping", fmt.Sprint(round)))
		testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": file}), "No problems.")
	}
}

func callersFromTheShell(t *testing.T, b backEnd) {
	place := args{"file": b.source("calc"), "symbol": "AddNumbers"}
	var files []string
	for round := range *rounds {
		files = append(files, b.write(b.source(fmt.Sprint("caller", round)), fmt.Sprintf(b.caller, round)))
		testbed.Contains(t, b.mcp.OK("code_references", place), files...)
	}
	// Only beside a Cargo.toml or a pom.xml is a folder of the second name a compiler's.
	for _, folder := range []string{"far", "target"} {
		files = append(files, b.write(b.source(folder+"/caller"), b.farCaller))
	}
	testbed.Contains(t, b.mcp.OK("code_references", place), files...)
	b.remove(files...)
	testbed.Lacks(t, b.mcp.OK("code_references", place), "caller")
}

func callersOutsideTheBuild(t *testing.T, b backEnd) {
	const elsewhere = "import { AddNumbers } from \"../src/calc\";\n\nexport function Check() { return AddNumbers(1, 1); }\n"
	var files []string
	if b.extension != "ts" {
		files = append(files, b.write(b.source("calc_test"), fmt.Sprintf(b.caller, 0)))
	} else {
		b.write("web/tsconfig.json", b.read("tsconfig.json"))
		files = append(files, b.write("test/check.ts", elsewhere), b.write("web/src/page.ts", strings.Replace(elsewhere, "..", "../..", 1)))
	}
	defer b.remove(append(files, "web")...)
	place := args{"file": b.source("calc"), "symbol": "AddNumbers"}
	testbed.Contains(t, b.mcp.OK("code_references", place), files...)
	callers := b.mcp.OK("code_call_hierarchy", place)
	for _, file := range files {
		listed := regexp.MustCompile(file + `:3:\d+ function C\w+\n  call at ` + file + ":3:")
		equal(t, "entries for "+file+" in "+callers, len(listed.FindAllString(callers, -1)), 1)
	}
}
