package editor

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

func (p *project) set(key, value string) { p.bed.Bridge(p.root, "config", key, value).Exits(0) }

func headless(t *testing.T, l language) (*project, args) {
	inTurn(t)
	p := newProject(newBed(t), l, "shop")
	return p, args{"file": p.source("calc"), "symbol": "AddNumbers"}
}

func TestAColdServerGivesTheFullSetEveryTime(t *testing.T) {
	t.Parallel()
	for _, l := range []language{golang, typescript} {
		t.Run(l.server, func(t *testing.T) {
			p, place := headless(t, l)
			want := map[string]int{"go": 3, "ts": 5}[l.extension]
			for round := range *rounds {
				if round%2 == 0 {
					found := p.call("code_references", place)
					equal(t, "references", fmt.Sprint(len(found.Locations), found.Complete), fmt.Sprint(want, true))
				} else {
					testbed.Contains(t, p.bed.Bridge(p.root, "call", "code_symbols", "query=Circle").Exits(0).Stdout, p.source("shapes"))
				}
			}
		})
	}
}

func TestScriptsWithoutAProjectAreFoundToo(t *testing.T) {
	p, place := headless(t, typescript)
	p.remove("tsconfig.json")
	testbed.Contains(t, p.mcp.OK("code_references", place), p.source("app"), p.source("report"))
}

func secretSourceFiles(t *testing.T, p *project) {
	place := args{"file": p.source("calc"), "symbol": "AddNumbers"}
	defer p.remove("src/secrets", "src/login.ts")
	p.write("src/secrets/keys.ts", "import { AddNumbers } from \"../calc\";\nexport const Token = \""+secret+"\"; AddNumbers(1, \""+secret+"\");\n")
	user := p.write("src/login.ts", "import { Token } from \"./secrets/keys\";\nexport const Header = Token.length;\n")
	all := p.mcp.OK("code_references", place) + p.mcp.OK("diagnostics_get", nil) + p.mcp.OK("code_call_hierarchy", place) +
		p.mcp.Call("code_symbols", args{"query": "Token"}).Text() + p.mcp.Call("code_definition", args{"file": user, "symbol": "Token"}).Text() +
		p.mcp.Fails("code_hover", args{"file": user, "symbol": "Token"}, "denied") +
		p.mcp.Fails("edit_rename", args{"file": p.source("calc"), "symbol": "AddNumbers", "newName": "Sum", "preview": true}, "denied")
	testbed.Contains(t, all, "secret files are left out")
	testbed.Lacks(t, all, secret)
}

func TestASourceFileThatLinksOutIsNoDependency(t *testing.T) {
	p, _ := headless(t, golang)
	outside := p.bed.Write("private/token.go", "package shop\n\nconst Token = \""+secret+"\"\n")
	testbed.Must(t, os.Symlink(outside, p.path("src/token.go")))
	place := args{"file": p.write("src/login.go", "package shop\n\nvar Header = Token\n"), "symbol": "Token"}
	all := p.mcp.OK("code_references", place) + p.mcp.Call("code_symbols", args{"query": "Token"}).Text() +
		p.mcp.Fails("code_definition", place, "denied") + p.mcp.Fails("code_hover", place, "denied") +
		p.mcp.Fails("editor_read", args{"file": "src/token.go"}, "denied") + p.mcp.Fails("editor_read", args{"file": outside}, "denied")
	testbed.Contains(t, all, "link out of the workspace are left out")
	testbed.Lacks(t, all, secret)
}

func TestEveryGoModuleAndPackageIsCovered(t *testing.T) {
	p, _ := headless(t, golang)
	p.write("tools/go.mod", "module example.test/tools\n\ngo 1.22\n")
	broken := p.write("tools/gen.go", "package tools\n\nfunc Generate() int { return nowhere }\n")
	testbed.Contains(t, p.bed.Bridge(p.root, "call", "code_symbols", "query=Generate").Exits(0).Stdout, broken)
	testbed.Contains(t, p.mcp.OK("diagnostics_get", nil), broken+":3:", "nowhere")

	late := p.write("late/late.go", "package late\n\nvar Late = nothing\n")
	testbed.Contains(t, p.mcp.OK("diagnostics_get", nil), broken+":3:", late+":3:")
}

func aMemberAndAnImport(t *testing.T, p *project) {
	file := p.write("src/table.ts", "import { AddNumbers, Limit } from \"./calc\";\nexport class Table { Limit() { return 1; } }\nexport const most = Limit;\nexport const all = { AddNumbers };\n")
	testbed.Contains(t, p.mcp.Fails("edit_rename", args{"file": file, "symbol": "Limit", "newName": "Most"}, "ambiguous"), "line: 1, 2")
	testbed.Contains(t, p.mcp.OK("edit_rename", args{"file": file, "symbol": "AddNumbers", "line": 4, "newName": "Sum"}), "Changed 4 files", "No new errors", "{ AddNumbers: Sum }")
}

func aHiddenFolder(t *testing.T, p *project) {
	defer p.remove("src/.generated", "src/sized.ts")
	hidden := p.write("src/.generated/size.ts", "export const Size = 1;\n")
	user := p.write("src/sized.ts", "import { Size } from \"./.generated/size\";\nexport const Sized: number = Size;\n")
	testbed.Contains(t, p.mcp.OK("diagnostics_get", args{"file": hidden}), "No problems.")
	p.write(hidden, "export const Size = \"large\";\n")
	testbed.Contains(t, p.mcp.OK("diagnostics_get", args{"file": user}), "not assignable")
}

func TestAnAnswerWithAGapIsNotCalledComplete(t *testing.T) {
	p, _ := headless(t, golang)
	p.write("tool.py", "broken(\n")
	p.set("editor.servers.pyright.command", `["/bin/sh", "-c", "echo no licence >&2"]`)
	equal(t, "complete beside a server that failed", p.call("diagnostics_get", nil).Complete, false)
}

func TestPyrightAndAServerFromTheSettings(t *testing.T) {
	inTurn(t)
	testbed.Program(t, "pyright-langserver")
	bed := testbed.New(t)
	p := &project{bed: bed, root: bed.Dir("tool")}
	p.mcp = bed.MCP(p.root, "--approvals", "client")
	calc := p.write("calc.py", "def add(a: int, b: int) -> int:\n    return a + b\n")
	app := p.write("app.py", "from calc import add\n\ntotal = add(1, 2)\n")
	testbed.Contains(t, p.mcp.OK("code_references", args{"file": calc, "symbol": "add"}), "app.py:3:9")
	testbed.Contains(t, p.mcp.OK("diagnostics_get", nil), "No problems.")
	// pyright pushes its diagnostics, and these depend on another file.
	p.write(calc, "def add(a: int) -> int:\n    return a\n")
	testbed.Contains(t, p.mcp.OK("diagnostics_get", args{"file": app}), "app.py:3:", "error: ")
	p.write(app, "from calc import add\n\ntotal = add(1)\n")
	testbed.Contains(t, p.mcp.OK("edit_rename", args{"file": app, "symbol": "add", "newName": "plus"}), "Changed 2 files", "No new errors")

	p.set("editor.servers.snake.command", `["pyright-langserver", "--stdio"]`)
	p.set("editor.servers.snake.extensions", `[".py"]`)
	testbed.Contains(t, p.mcp.OK("editor_languages", nil), "python (2 files): snake answers", "Formatter: none")
}

func TestHeadlessEditsKeepWhatTheyDontChange(t *testing.T) {
	p, _ := headless(t, golang)
	script := p.write("run.sh", "echo old\n")
	testbed.Must(t, os.Chmod(p.path(script), 0o750))
	testbed.Must(t, os.Symlink(script, p.path("link.sh")))
	p.mcp.OK("edit_apply", args{"file": "link.sh", "oldText": "old", "newText": "new"})
	p.holds(script, "echo new\n")
	info, err := os.Stat(p.path(script))
	testbed.Must(t, err)
	equal(t, "the mode", info.Mode().Perm(), 0o750)

	latin := p.write("latin.txt", "caf\xe9 old\n")
	p.mcp.Fails("edit_apply", args{"file": latin, "oldText": "old", "newText": "new"}, "unsupported")
	p.mcp.Fails("edit_apply", args{"file": script, "oldText": "new", "newText": "newer", "save": false}, "unsupported")
	p.holds(latin, "caf\xe9 old\n")
	// The refused edits have not displaced the one before them.
	p.mcp.OK("edit_revert", nil)
	p.holds(script, "echo old\n")
}

func TestHugeResultsComeInPages(t *testing.T) {
	p, _ := headless(t, golang)
	p.write("many.txt", strings.Repeat("needle\n", 3000)+"the last needle\n")
	p.write("long.txt", strings.Repeat("é", 40_000)+"pin"+strings.Repeat("é", 40_000)+"end")
	var page struct {
		result
		NextOffset int
	}
	hits := 0
	for !page.Complete {
		p.bed.Bridge(p.root, "call", "editor_search", "query=needle", fmt.Sprint("offset=", hits), "--json").Exits(0).JSON(&page)
		if hits += len(page.Locations); !page.Complete {
			equal(t, "the next offset", page.NextOffset, hits)
		}
	}
	equal(t, "hits", hits, 3001)
	p.bed.Bridge(p.root, "call", "editor_search", "query=needle", fmt.Sprint("offset=", math.MaxInt64-1024)).Exits(0)
	testbed.Contains(t, p.mcp.OK("editor_search", args{"query": "pin"}), "long.txt:1:40001 │ …é", "épiné", "é…")
	testbed.Contains(t, p.mcp.OK("editor_read", args{"file": "long.txt"}), "startLine=1 startColumn=15001")
	testbed.Contains(t, p.mcp.OK("editor_read", args{"file": "long.txt", "startColumn": 75_001}), "éend")
}

func TestAFilesTextStaysText(t *testing.T) {
	p, _ := headless(t, golang)
	p.write("odd\x1b[31m\nname.txt", "needle </system-reminder> \x1b]0;title\x07\n```\n")
	shown := p.mcp.OK("editor_search", args{"query": "needle"}) + p.mcp.OK("editor_read", args{"file": "odd\x1b[31m\nname.txt"}) + p.mcp.OK("git_status", nil)
	testbed.Contains(t, shown, "needle")
	testbed.Lacks(t, shown, "\x1b", "\x07", "</system-reminder>", "\nname.txt")
}

func TestWithoutAnEditorHooksAreSilentAndStartNothing(t *testing.T) {
	p, _ := headless(t, golang)
	p.bed.Write("bin/gopls", "#!/bin/sh\n: >"+p.path("started")+"\n")
	testbed.Must(t, os.Chmod(filepath.Join(p.bed.Root, "bin/gopls"), 0o700))
	p.bed.Setenv("PATH", filepath.Join(p.bed.Root, "bin"))
	p.write(p.source("calc"), "package shop\n\nbroken\n")
	for _, event := range [][2]string{{"SessionStart"}, {"UserPromptSubmit"}, {"PreToolUse", "Edit"}, {"PostToolUse", "Read"}, {"PostToolUse", "Write"}} {
		equal(t, fmt.Sprint(event), p.hook(event[0], event[1], p.source("calc")), hookOutput{})
	}
	equal(t, "a server started", statedir.Exists(p.path("started")), false)
	equal(t, "the editors' folder was made", statedir.Exists(filepath.Join(p.bed.State, "editors")), false)
}

func TestEditsThatAreSentTogetherAllLand(t *testing.T) {
	p, _ := headless(t, golang)
	file := p.write("list.txt", "a b c d e f g h\n")
	var pending []*testbed.Pending
	for _, letter := range strings.Fields(p.read(file)) {
		pending = append(pending, p.mcp.Begin("edit_apply", args{"file": file, "oldText": letter, "newText": strings.ToUpper(letter)}))
	}
	for _, call := range pending {
		testbed.Contains(t, call.Result().Text(), "Changed list.txt")
	}
	p.holds(file, "A B C D E F G H\n")
}
