package editor

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/nvimbed"
)

// withNeovim is a Go project that is open in a Neovim with that configuration.
func withNeovim(t *testing.T, lua string) (backEnd, neovimUser) {
	inTurn(t)
	p := newProject(newBed(t), golang, "shop")
	u := neovimUser{nvimbed.Start(p.bed, p.root, lua)}
	return p.on("nvim", u), u
}

func TestABusyNeovimIsReportedAndNoEditLandsLater(t *testing.T) {
	b, u := withNeovim(t, "")
	before, gate := b.snapshot(), b.path("gate")
	testbed.Must(t, syscall.Mkfifo(gate, 0o600))
	// The pager and the prompt for Enter need a screen.
	u.AttachScreen(t)
	for _, c := range []struct {
		name, keys string
		release    func()
	}{
		{"a second key", "g", func() { u.Keys(t, "<Esc>") }},
		{"a pager", ":set all<CR>", func() { u.Keys(t, "q") }},
		{"a shell command", ":silent !cat gate<CR>", func() { testbed.Must(t, os.WriteFile(gate, nil, 0o600)) }},
	} {
		u.Keys(t, c.keys)
		testbed.Eventually(t, "Neovim to wait for "+c.name, func() bool { return b.mcp.Call("editor_context", nil).IsError })
		b.mcp.Fails("editor_read", args{"file": b.source("calc")}, "editor_busy")
		b.mcp.Fails("edit_apply", args{"file": b.source("calc"), "oldText": "10", "newText": "11"}, "editor_busy")
		guardCouldNotCheck(t, b.project)
		equal(t, "a prompt", b.hook("UserPromptSubmit", "", ""), hookOutput{})
		c.release()
		testbed.Eventually(t, "Neovim to go on", func() bool { return !b.mcp.Call("editor_context", nil).IsError })
		testbed.Contains(t, b.mcp.OK("editor_read", args{"file": b.source("calc")}), "Limit = 10")
		b.unchanged(before)
	}
}

func TestAnEditThatNeovimGetsToTooLateIsDropped(t *testing.T) {
	b, u := withNeovim(t, "")
	file, gate := b.write("note.txt", "old\n"), b.path("gate")
	testbed.Must(t, syscall.Mkfifo(gate, 0o600))
	// Neovim gets stuck between saying that it is attentive and reading the request for the edit.
	b.mcp.OK("editor_context", nil)
	u.Lua(t, `for name, module in pairs(package.loaded) do
		if name:match('^session%-bridge') then
			package.loaded[name] = function(call, argument)
				if call == 'apply' then io.open(args[1]):read('*a') vim.g.tried = true end
				return module(call, argument)
			end
		end
	end`, gate)
	b.mcp.Fails("edit_apply", args{"file": file, "oldText": "old", "newText": "new"}, "editor_busy")
	testbed.Must(t, os.WriteFile(gate, nil, 0o600))
	equal(t, "Neovim got to the edit", u.Lua(t, "return vim.g.tried"), "true")
	equal(t, "the text", b.call("editor_read", args{"file": file}).Text, "old\n")
}

func TestNeovimWithoutALanguageServerLendsItsUnsavedText(t *testing.T) {
	b, u := withNeovim(t, `vim.opt.wildignore = {'*/generated/*', '*.min.js'}`)
	file := b.changeLimit(t)
	testbed.Contains(t, b.mcp.OK("code_hover", args{"file": b.source("app"), "symbol": "Limit"}), "4711", "gopls answered headless")
	testbed.Contains(t, b.mcp.OK("edit_rename", args{"file": file, "symbol": "Limit", "newName": "Most"}), "Changed 2 files", "No new errors")
	testbed.Contains(t, u.sees(t), "Most = 4711")

	for _, name := range []string{"generated/a.txt", "app.min.js", "kept.txt"} {
		b.write(name, "needle\n")
	}
	equal(t, "hits outside 'wildignore'", len(b.call("editor_search", args{"query": "needle"}).Locations), 1)

	u.Lua(t, `vim.diagnostic.set(vim.api.nvim_create_namespace('linter'), 0, {{lnum = 2, col = 6, message = 'too large', severity = 2}})`)
	testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": file}), file+":3:7 warning: too large")

	u.Lua(t, `vim.cmd('split | terminal')`)
	testbed.Contains(t, b.mcp.OK("editor_context", nil), "Active: "+file, "Terminals: /bin/bash")
	b.mcp.Fails("edit_apply", args{"file": file, "oldText": "4711", "newText": "1", "preview": "editor"}, "unsupported")
}

func TestNeovimSavesNothingButTheEdit(t *testing.T) {
	b, _ := withNeovim(t, `vim.api.nvim_create_autocmd('BufWritePre', {command = [[%s/\s\+$//e]]})`)
	for _, c := range [][2]string{{"keep  \nold", "keep  \nnew"}, {"old\n", ""}, {"", "new"}, {"old", "\n"}, {"dos\r\nunix\nold\n", "dos\r\nunix\nnew\n"}, {"caf\xe9 old\n", "caf\xe9 new\n"}} {
		file := b.write(fmt.Sprintf("%x.txt", c[0]), c[0])
		edit := args{"file": file, "oldText": c[0], "newText": c[1]}
		if len(c[0]) > len("old\n") {
			edit["oldText"], edit["newText"] = "old", "new"
		}
		b.mcp.OK("edit_apply", edit)
		b.holds(file, c[1])
		b.mcp.OK("edit_revert", nil)
		b.holds(file, c[0])
	}
}

func TestUnsavedWorkInAnEditorElsewhereIsGuardedToo(t *testing.T) {
	inTurn(t)
	p := newProject(newBed(t), golang, "shop")
	u := neovimUser{nvimbed.Start(p.bed, p.bed.Dir("elsewhere"), "")}
	b := p.on("headless", u)
	file := b.changeLimit(t)
	found := b.call("editor_read", args{"file": file})
	equal(t, "who answers", found.Editor, "headless")
	testbed.Contains(t, found.Text, "4711")
	equal(t, "the hook", b.guard("Write", file).Specific.Decision, "deny")
	before := b.snapshot()
	b.mcp.Fails("edit_apply", args{"file": file, "oldText": "a + b", "newText": "b + a"}, "denied")
	b.mcp.Fails("edit_apply", args{"file": file, "oldText": "4711", "newText": "1", "version": found.Version}, "denied")
	b.mcp.Fails("edit_rename", args{"file": b.source("app"), "symbol": "AddNumbers", "newName": "Sum"}, "denied")
	b.unchanged(before)

	u.Keys(t, "g")
	testbed.Eventually(t, "a read to admit what it can't know", func() bool {
		return strings.Contains(b.mcp.OK("editor_read", args{"file": file}), "did not answer")
	})
}

func TestAKilledNeovimIsPassedOver(t *testing.T) {
	b, u := withNeovim(t, "")
	file := b.changeLimit(t)
	testbed.Contains(t, b.mcp.OK("editor_context", nil), "Neovim")
	u.Kill()
	testbed.Contains(t, b.mcp.OK("editor_context", nil), "headless")
	equal(t, "the hook", b.hook("PreToolUse", "Write", file), hookOutput{})
}

func TestNeovimsKindsOfSelection(t *testing.T) {
	inTurn(t)
	p := newProject(newBed(t), golang, "shop")
	// Without this folder, as on macOS, Neovim listens under TMPDIR.
	p.bed.Unsetenv("XDG_RUNTIME_DIR")
	u := nvimbed.Start(p.bed, p.root, "")
	u.Lua(t, `vim.cmd.edit(args[1])`, p.write("note.txt", "aé😀\n\nb漢c\n"))
	for _, c := range []struct{ keys, want string }{
		{"gg0lvl", "{é😀 {1 2} {1 4}}"},
		{"gg0lVj", "{aé😀\n {1 1} {2 1}}"},
		{"G$vkk0", "{aé😀\n\nb漢c {1 1} {3 4}}"},
		{"gg0<C-v>jj", "{a\n\nb {1 1} {3 2}}"},
		{"G0l", "{ {3 2} {3 2}}"},
		{"G0lV<Esc>:new<CR>", "{b漢c {3 1} {3 4}}"},
	} {
		u.Keys(t, "<Esc>"+c.keys)
		testbed.Eventually(t, c.keys+" to select "+c.want, func() bool {
			var found struct {
				Selection struct {
					Text       string
					Start, End struct{ Line, Column int }
				}
			}
			p.bed.Bridge(p.root, "editor", "--json").Exits(0).JSON(&found)
			return fmt.Sprint(found.Selection) == c.want
		})
	}
}

func TestAnEditorInAnotherFolderOnlyAdds(t *testing.T) {
	inTurn(t)
	p := newProject(newBed(t), golang, "shop")
	u := neovimUser{nvimbed.Start(p.bed, p.path("src"), "vim.o.autochdir = true")}
	b := p.on("nvim", u)
	file := b.changeLimit(t)
	check := func(who string) {
		found := b.call("editor_read", args{"file": "go.mod"})
		equal(t, "who answers", found.Editor+" in "+found.Workspace, who+" in "+p.root)
		testbed.Contains(t, b.mcp.OK("editor_search", args{"query": "example.test"}), "go.mod:1:")
		testbed.Contains(t, b.mcp.OK("editor_read", args{"file": file}), "4711")
	}
	check("nvim")
	u.Lua(t, `vim.o.autochdir = false vim.cmd.cd(args[1])`, p.bed.Root)
	check("headless")
	p.remove(".git")
	check("nvim")
}

func TestUnsavedTextInASecondEditorCounts(t *testing.T) {
	b, older := withNeovim(t, "")
	file := b.source("calc")
	older.selects(t, b.path(file), "10")
	older.types(t, "nonsense")
	nvimbed.Start(b.bed, b.root, withGopls)
	testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": file}), "nonsense", "another editor's unsaved changes")
	testbed.Contains(t, b.mcp.OK("diagnostics_get", nil), "nonsense")
}

func TestTheSystemsOlderNeovim(t *testing.T) {
	inTurn(t)
	p := newProject(newBed(t), golang, "shop")
	u := neovimUser{nvimbed.StartProgram(p.bed, "/usr/bin/nvim", p.root, "")}
	b := p.on("nvim", u)
	file := b.changeLimit(t)
	equal(t, "the hook", b.guard("Write", file).Specific.Decision, "deny")
	testbed.Contains(t, b.mcp.OK("code_hover", args{"file": b.source("app"), "symbol": "Limit"}), "4711")
	b.mcp.OK("edit_rename", args{"file": file, "symbol": "Limit", "newName": "Most"})
	testbed.Contains(t, u.sees(t), "Most = 4711")
	testbed.Contains(t, b.read(b.source("app")), "(Most, 1)")
	u.selects(t, b.path(file), "Most")
	testbed.Contains(t, b.mcp.OK("editor_context", nil), "Active: "+file, "\nMost\n")
}

func TestASelectionInAnUnnamedBuffer(t *testing.T) {
	b, u := withNeovim(t, "")
	u.Keys(t, "ia rough draft<Esc>0wve")
	u.waitForMode(t, "v")
	testbed.Contains(t, b.mcp.OK("editor_context", nil), "Active: (unnamed buffer)", "\nrough\n")
}

func TestTheUserApprovesAnEditByItsDiff(t *testing.T) {
	b, u := withNeovim(t, "")
	u.AttachScreen(t)
	file, asking := b.write("note.txt", "old\n"), b.bed.MCP(b.root, "--approvals", "editor")
	edit := args{"file": file, "oldText": "old", "newText": "new", "preview": true}
	testbed.Contains(t, asking.OK("edit_apply", edit), "+new")
	equal(t, "the hook on a preview", b.verdict("edit_apply", edit), "allow")

	delete(edit, "preview")
	equal(t, "the hook on an edit", b.verdict("edit_apply", edit), "")
	call := asking.Begin("edit_apply", edit)
	testbed.Eventually(t, "the question", func() bool { return u.Lua(t, `return vim.fn.exists(':BridgeAllow')`) == "2" })
	testbed.Contains(t, u.Lua(t, `return vim.fn.getbufline(vim.fn.bufnr('$'), 1, '$')`), "note.txt +1 -1", "-old", "+new")
	b.holds(file, "old\n")
	u.Lua(t, `vim.cmd.BridgeAllow()`)
	testbed.Contains(t, call.Result().Text(), "Changed note.txt")
}
