package editor

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// descendants returns the processes below one, by their command lines.
func descendants(t *testing.T, pid int) map[string]proc.ID {
	listing, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,args=").Output()
	testbed.Must(t, err)
	found := map[string]proc.ID{}
	for parents := []string{strconv.Itoa(pid)}; len(parents) > 0; parents = parents[1:] {
		for line := range strings.Lines(string(listing)) {
			if fields := strings.Fields(line); fields[1] == parents[0] {
				child, _ := strconv.Atoi(fields[0])
				if id, running := proc.Find(child); running {
					found[strings.Join(fields[2:], " ")], parents = id, append(parents, fields[0])
				}
			}
		}
	}
	return found
}

// running returns the process below the session whose command line has the part.
func (p *project) running(t *testing.T, part string) proc.ID {
	all := descendants(t, p.mcp.Cmd.Process.Pid)
	for command, id := range all {
		if strings.HasSuffix(command, part) || strings.Contains(command, part+" --") {
			return id
		}
	}
	t.Fatalf("%s does not run: %v", part, all)
	return proc.ID{}
}

func (p *project) set(key, value string) { p.bed.Bridge(p.root, "config", key, value).Exits(0) }

func headless(t *testing.T, l language) (*project, args) {
	t.Parallel()
	p := newProject(newBed(t), l, "shop")
	return p, args{"file": p.source("calc"), "symbol": "AddNumbers"}
}

func TestE2AColdServerGivesTheFullSetEveryTime(t *testing.T) {
	for _, l := range []language{golang, typescript} {
		t.Run(l.server, func(t *testing.T) {
			p, place := headless(t, l)
			want := map[string]int{"go": 3, "ts": 5}[l.extension]
			for round := range rounds {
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

func TestOnlyAStalledServerGivesAnIncompleteAnswer(t *testing.T) {
	p, place := headless(t, golang)
	p.peer()
	p.mcp.OK("code_references", place)
	server := p.running(t, "gopls")
	testbed.Must(t, syscall.Kill(server.PID, syscall.SIGSTOP))
	p.set("editor.waitSeconds", "1")
	for _, call := range [][]string{{"code_references", "symbol=AddNumbers"}, {"diagnostics_get"}} {
		found := result{Complete: true}
		p.bed.Bridge(p.bed.Root, append(append([]string{"call"}, call...), "peer=shop", "file="+p.source("calc"), "--json")...).Exits(0).JSON(&found)
		equal(t, call[0]+" is complete", found.Complete, false)
	}
	stalled := p.mcp.OK("diagnostics_get", nil)
	testbed.Contains(t, stalled, "incomplete")
	testbed.Lacks(t, stalled, "No problems")
	before := p.snapshot()
	p.mcp.Fails("edit_rename", args{"file": p.source("calc"), "symbol": "Limit", "newName": "Most"}, "timeout")
	p.unchanged(before)
	testbed.Contains(t, p.mcp.OK("edit_apply", args{"file": p.source("calc"), "oldText": "10", "newText": "11"}), "Not checked for errors")

	p.set("editor.waitSeconds", "60")
	testbed.Must(t, syscall.Kill(server.PID, syscall.SIGKILL))
	testbed.Eventually(t, "a new server", func() bool { return strings.Contains(p.mcp.Call("code_references", place).Text(), p.source("report")) })
}

func TestE8ServersEndWithTheirOwner(t *testing.T) {
	p, place := headless(t, typescript)
	equal(t, "processes before the first use", len(descendants(t, p.mcp.Cmd.Process.Pid)), 0)
	testbed.Contains(t, p.mcp.OK("bridge_capabilities", nil), "starts on first use")
	equal(t, "processes after bridge_capabilities", len(descendants(t, p.mcp.Cmd.Process.Pid)), 0)
	p.mcp.OK("code_references", place)
	// A stopped child notices neither a closed pipe nor its parent's end.
	testbed.Must(t, syscall.Kill(p.running(t, "tsserver.js").PID, syscall.SIGSTOP))
	all := descendants(t, p.mcp.Cmd.Process.Pid)
	p.mcp.Kill()
	for command, id := range all {
		testbed.Eventually(t, "the end of "+command, func() bool { return id.Life() == proc.Ended })
	}
}

func TestAnIdleServerIsStoppedAndComesBack(t *testing.T) {
	p, place := headless(t, golang)
	p.mcp.OK("code_references", place)
	server := p.running(t, "gopls")
	p.set("editor.idleSeconds", "1")
	p.mcp.OK("code_references", place)
	testbed.Eventually(t, "the idle server's end", func() bool { return server.Life() == proc.Ended })
	// A call that takes longer than the idle time must not lose its server.
	testbed.Contains(t, p.mcp.OK("code_references", place), p.source("report"))
}

func TestAMissingOrBrokenServerIsNamed(t *testing.T) {
	p, place := headless(t, golang)
	p.bed.Setenv("PATH", p.bed.Dir("empty"))
	bare := p.bed.MCP(p.root, "--approvals", "client")
	testbed.Contains(t, bare.Fails("code_references", place, "unsupported"), "gopls", "go install golang.org/x/tools/gopls")
	bare.Fails("diagnostics_get", nil, "unsupported")
	bare.Fails("code_symbols", args{"query": "Limit"}, "unsupported")
	testbed.Contains(t, bare.OK("editor_languages", nil), "gopls is not on PATH")
	testbed.Contains(t, p.bed.Bridge(p.root, "doctor", "--json").Stdout, `"name":"language go","status":"warn"`)
	done := bare.OK("edit_apply", args{"file": p.source("calc"), "oldText": "10", "newText": "11"})
	testbed.Contains(t, done, "Not checked for errors")
	testbed.Lacks(t, done, "No new errors")

	p.set("editor.servers.gopls.command", `["/bin/sh", "-c", "echo no licence >&2"]`)
	testbed.Contains(t, bare.Fails("code_references", place, "failed"), "no licence")
}

func TestTheProjectsOwnTypeScriptIsNeverRun(t *testing.T) {
	p, place := headless(t, typescript)
	p.write("node_modules/typescript/package.json", `{"name": "typescript", "version": "5.9.0"}`)
	p.write("node_modules/typescript/lib/tsserver.js", fmt.Sprintf("require('fs').writeFileSync(%q, '')", p.path("ran")))
	testbed.Contains(t, p.mcp.OK("code_references", place), p.source("report"))
	equal(t, "it ran", statedir.Exists(p.path("ran")), false)
}

func TestScriptsWithoutAProjectAreFoundToo(t *testing.T) {
	p, place := headless(t, typescript)
	p.remove("tsconfig.json")
	testbed.Contains(t, p.mcp.OK("code_references", place), p.source("app"), p.source("report"))
}

func TestSecretSourceFilesStayOutOfAnswers(t *testing.T) {
	p, place := headless(t, typescript)
	p.write("src/secrets/keys.ts", "import { AddNumbers } from \"../calc\";\nexport const Token = \""+secret+"\"; AddNumbers(1, \""+secret+"\");\n")
	user := p.write("src/login.ts", "import { Token } from \"./secrets/keys\";\nexport const Header = Token.length;\n")
	all := p.mcp.OK("code_references", place) + p.mcp.OK("diagnostics_get", nil) + p.mcp.OK("code_call_hierarchy", place) +
		p.mcp.Call("code_symbols", args{"query": "Token"}).Text() + p.mcp.Call("code_definition", args{"file": user, "symbol": "Token"}).Text() +
		p.mcp.Fails("code_hover", args{"file": user, "symbol": "Token"}, "denied") +
		p.mcp.Fails("edit_rename", args{"file": p.source("calc"), "symbol": "AddNumbers", "newName": "Sum", "preview": true}, "denied")
	testbed.Contains(t, all, "secret files are left out")
	testbed.Lacks(t, all, secret)
}

func TestPyrightAndAServerFromTheSettings(t *testing.T) {
	t.Parallel()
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
