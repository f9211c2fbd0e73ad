package editor

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/vscodebed"
)

// onlyVSCode goes on in the conformance suite's window. The last case ends it.
func onlyVSCode(t *testing.T, p *project, server *vscodebed.Server, u vscodeUser) {
	for _, c := range []struct {
		name string
		run  func(*testing.T, backEnd, vscodeUser)
	}{
		{"private socket", privateSocket},
		{"excludes and terminals", excludesAndTerminals},
		{"refactor preview", refactorPreview},
		{"chosen formatter", chosenFormatter},
		{"a formatter that moves wide characters", formatterMovesWideCharacters},
		{"another extension's language", anotherLanguage},
		{"a language without an extension", languageWithoutExtension},
		{"notebook", unsavedNotebook},
		{"the program is missing", missingProgram},
		{"hung extension host", hungHost},
		{"real client", func(t *testing.T, b backEnd, _ vscodeUser) { realClient(t, b) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			defer u.discards(t)
			c.run(t, p.in(t).on("vscode", u), u)
		})
	}
	t.Run("windows come and go", func(t *testing.T) { windowsComeAndGo(t, p.in(t), server, u) })
}

func records(p *project) []string {
	found, _ := filepath.Glob(filepath.Join(p.bed.State, "editors", "vscode-*.json"))
	return found
}

func privateSocket(t *testing.T, b backEnd, _ vscodeUser) {
	record := records(b.project)[0]
	for path, want := range map[string]os.FileMode{record: 0o600, strings.TrimSuffix(record, "json") + "sock": 0o600, filepath.Dir(record): 0o700} {
		info, err := os.Stat(path)
		testbed.Must(t, err)
		equal(t, "the mode of "+path, info.Mode().Perm(), want)
	}
	testbed.Contains(t, b.bed.Bridge(b.root, "doctor", "--json").Stdout, `"name":"extension in code-server","status":"ok"`, "code-server answers for "+b.root)
}

func excludesAndTerminals(t *testing.T, b backEnd, u vscodeUser) {
	b.write("generated/list.txt", "needle\n")
	b.write("written/list.txt", "needle\n")
	found := b.mcp.OK("editor_search", args{"query": "needle"})
	testbed.Contains(t, found, "written/")
	testbed.Lacks(t, found, "generated/")

	u.Eval(t, `const editor = await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({content: 'a rough draft'}));
		editor.selection = new vscode.Selection(0, 2, 0, 7);`)
	testbed.Eventually(t, "the unnamed buffer", func() bool { return b.call("editor_context", nil).Selection.Text == "rough" })
	u.Eval(t, `await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor')`)

	u.Eval(t, `vscode.window.createTerminal('build log')`)
	defer u.Eval(t, `vscode.window.terminals.forEach((terminal) => terminal.dispose())`)
	testbed.Eventually(t, "the terminal", func() bool { return strings.Contains(b.mcp.OK("editor_context", nil), "Terminals: build log") })

	u.Eval(t, `vscode.debug.startDebugging(vscode.workspace.workspaceFolders[0], {type: 'node', request: 'launch', name: 'Forever', program: args[0]})`,
		b.path(b.write("out/forever.js", "setInterval(() => {}, 1000);\n")))
	debugging := func() bool { return strings.Contains(b.mcp.OK("editor_context", nil), "Debugging: Forever") }
	testbed.Eventually(t, "the debug session", debugging)
	testbed.Eventually(t, "its end", func() bool {
		u.Eval(t, `await vscode.debug.stopDebugging()`)
		return !debugging()
	})
}

func refactorPreview(t *testing.T, b backEnd, u vscodeUser) {
	before := b.snapshot()
	testbed.Contains(t, b.mcp.OK("edit_rename", args{"file": b.source("calc"), "symbol": "AddNumbers", "newName": "Sum", "preview": "editor"}), "Refactor Preview is open")
	u.WaitForText(t, ".bulk-edit-panel", "calc.ts")
	u.Screenshot(t, "refactor-preview")
	b.unchanged(before)
	u.Click(t, ".bulk-edit-panel .monaco-button", "Apply")
	for _, name := range []string{"calc", "app", "report"} {
		testbed.Eventually(t, "the rename in "+name, func() bool { return strings.Contains(b.mcp.OK("editor_read", args{"file": b.source(name)}), "Sum(") })
	}

	file := b.write("previewed.txt", "first\n😀 and 😀\n")
	u.selects(t, b.path(file), "first")
	b.mcp.OK("edit_apply", args{"file": file, "oldText": "😀 and 😀", "newText": "😁 and 🈀", "preview": "editor"})
	u.WaitForText(t, ".bulk-edit-panel", "previewed.txt")
	u.Screenshot(t, "refactor-preview-wide")
	u.Click(t, ".bulk-edit-panel .monaco-button", "Apply")
	testbed.Eventually(t, "the previewed edit", func() bool { return !strings.Contains(u.sees(t), "😀 and") })
	equal(t, "wide characters in the active file", u.sees(t), "first\n😁 and 🈀\n")
}

func chosenFormatter(t *testing.T, b backEnd, u vscodeUser) {
	// The formatter that VS Code would take first is not the one that the user has chosen.
	u.Eval(t, `globalThis.formatter = vscode.languages.registerDocumentFormattingEditProvider('typescript', {
			provideDocumentFormattingEdits: () => [vscode.TextEdit.insert(new vscode.Position(0, 0), '// wrong formatter\n')]});
		await vscode.workspace.getConfiguration('editor').update('defaultFormatter', 'vscode.typescript-language-features', true);`)
	defer u.Eval(t, `globalThis.formatter.dispose(); await vscode.workspace.getConfiguration('editor').update('defaultFormatter', undefined, true);`)
	u.selects(t, b.path(b.source("app")), "Total")
	file := b.write(b.source("chosen"), b.untidy)
	testbed.Contains(t, b.mcp.OK("editor_languages", args{"file": file}), "Formatter: vscode.typescript-language-features")
	b.mcp.Fails("edit_format", args{"file": file, "preview": true}, "unsupported")
	testbed.Contains(t, b.mcp.OK("edit_format", args{"file": file}), "Formatter: vscode.typescript-language-features", "+export function Tidy() {")
	b.holds(file, b.tidy)
	equal(t, "the active file afterwards", b.call("editor_context", nil).ActiveFile, b.path(b.source("app")))
	b.mcp.OK("edit_revert", nil)
	b.holds(file, b.untidy)
}

// formatterMovesWideCharacters has a formatter sort lines that differ in one half of a UTF-16 pair.
func formatterMovesWideCharacters(t *testing.T, b backEnd, u vscodeUser) {
	u.Eval(t, `globalThis.formatter = vscode.languages.registerDocumentFormattingEditProvider('css', {
		provideDocumentFormattingEdits: (document) => [vscode.TextEdit.replace(
			new vscode.Range(0, 0, document.lineCount, 0), document.getText().trim().split('\n').sort().join('\n') + '\n')]});`)
	defer u.Eval(t, `globalThis.formatter.dispose(); await vscode.workspace.getConfiguration('editor').update('defaultFormatter', undefined, true);`)
	const unsorted = "/* a 😀 */\n/* a 🈀 */\n/* b 😁 */\n/* b 😀 */\n"
	file := b.write("sorted.css", unsorted)
	b.mcp.OK("edit_format", args{"file": file})
	b.holds(file, "/* a 🈀 */\n/* a 😀 */\n/* b 😀 */\n/* b 😁 */\n")
	b.mcp.OK("edit_revert", nil)
	b.holds(file, unsorted)

	// A chosen formatter runs through VS Code's own command, which cuts such characters in half.
	u.Eval(t, `await vscode.workspace.getConfiguration('editor').update('defaultFormatter', 'tests.driver', true)`)
	testbed.Contains(t, b.mcp.Fails("edit_format", args{"file": file}, "failed"), "in half", "Nothing was changed")
	b.holds(file, unsorted)
	shown := b.mcp.OK("editor_read", args{"file": file})
	testbed.Contains(t, shown, "😁", "😀", "🈀")
	testbed.Lacks(t, shown, "[unsaved]")
}

func anotherLanguage(t *testing.T, b backEnd, _ vscodeUser) {
	file := b.write("style.css", ".card {\n  color: red\n  margin: 0;\n}\n")
	testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": file}), "style.css:3:", "semi-colon expected")
	b.write(file, ".card {\n  color: red;\n  margin: 0;\n}\n")
	testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": file}), "No problems.")
	testbed.Contains(t, b.mcp.OK("code_symbols", args{"file": file}), ".card")
}

func languageWithoutExtension(t *testing.T, b backEnd, u vscodeUser) {
	testbed.Program(t, "gopls")
	defer b.remove("go.mod", "limit.go")
	b.write("go.mod", "module example.test/tool\n\ngo 1.22\n")
	file := b.write("limit.go", "package tool\n\nconst Limit = 10\n")
	u.selects(t, b.path(file), "10")
	u.types(t, "4711")
	testbed.Contains(t, b.mcp.OK("code_hover", args{"file": file, "symbol": "Limit"}), "4711", "gopls answered headless")
}

func unsavedNotebook(t *testing.T, b backEnd, u vscodeUser) {
	file := b.write("plan.ipynb", `{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}`)
	u.Eval(t, `const notebook = await vscode.workspace.openNotebookDocument(vscode.Uri.file(args[0]));
		await vscode.window.showNotebookDocument(notebook);
		const edit = new vscode.WorkspaceEdit();
		edit.set(notebook.uri, [vscode.NotebookEdit.insertCells(0, [new vscode.NotebookCellData(vscode.NotebookCellKind.Markup, 'Plan', 'markdown')])]);
		await vscode.workspace.applyEdit(edit);`, b.path(file))
	defer u.Eval(t, `await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor')`)
	testbed.Eventually(t, "the denial", func() bool { return b.hook("PreToolUse", "NotebookEdit", file).Specific.Decision == "deny" })
	testbed.Contains(t, b.mcp.OK("editor_read", args{"file": file}), "[unsaved]", "can't be read")
	b.mcp.Fails("edit_apply", args{"file": file, "oldText": "5", "newText": "4"}, "denied")
}

func missingProgram(t *testing.T, _ backEnd, u vscodeUser) {
	u.Eval(t, `await vscode.workspace.getConfiguration('bridge').update('program', 'no-such-bridge', true);
		void vscode.commands.executeCommand('bridge.peers');`)
	defer u.Eval(t, `await vscode.workspace.getConfiguration('bridge').update('program', undefined, true)`)
	u.WaitForText(t, ".notifications-toasts", "This needs the bridge program")
}

func hungHost(t *testing.T, b backEnd, u vscodeUser) {
	testbed.Must(t, syscall.Kill(u.HostPID(), syscall.SIGSTOP))
	defer func() { testbed.Must(t, syscall.Kill(u.HostPID(), syscall.SIGCONT)) }()
	guardCouldNotCheck(t, b.project)
	equal(t, "a prompt", b.hook("UserPromptSubmit", "", ""), hookOutput{})
	testbed.Contains(t, b.mcp.OK("editor_read", args{"file": b.source("calc")}), "Limit = 10", "has stopped answering", "headless")
}

func guardCouldNotCheck(t *testing.T, p *project) {
	output := p.hook("PreToolUse", "Edit", p.source("calc"))
	equal(t, "the decision", output.Specific.Decision, "")
	testbed.Contains(t, output.Specific.Context, "could not check")
	testbed.Contains(t, output.SystemMessage, "could not check")
}

func windowsComeAndGo(t *testing.T, p *project, server *vscodebed.Server, first vscodeUser) {
	// The second window is opened through a link, on a folder that comes to hold a session.
	inner := newProject(p.bed, typescript, "other")
	link := filepath.Join(p.bed.Root, "link")
	testbed.Must(t, os.Symlink(inner.root, link))
	testbed.Contains(t, inner.mcp.OK("editor_context", nil), "headless")
	second := openWindow(t, server, link)
	// Plain text spares a reloaded or new window the start of its language servers.
	first.selects(t, p.path(p.write("first.txt", "Total Shout\n")), "Total")
	second.selects(t, filepath.Join(link, inner.source("calc")), "10")
	vscodebed.AddDeadWindows(p.bed, p.root, 15)
	testbed.Contains(t, p.mcp.OK("editor_context", nil), "Total")
	equal(t, "records", len(records(p)), 2)

	second.types(t, "4711")
	second.Screenshot(t, "window")
	equal(t, "a write by the real path", inner.guard("Edit", inner.source("calc")).Specific.Decision, "deny")
	// On a busy machine, a window that is still starting can be silent for as long as a stuck one.
	testbed.Eventually(t, "the new window's language features", func() bool {
		return !inner.mcp.Call("code_references", args{"file": inner.source("calc"), "symbol": "Limit"}).IsError
	})
	testbed.Contains(t, inner.mcp.OK("edit_rename", args{"file": inner.source("calc"), "symbol": "Limit", "newName": "Most"}), "Changed 2 files")
	testbed.Contains(t, second.sees(t), "Most = 4711")
	second.discards(t)

	first.Reload(t)
	first.selects(t, p.path("first.txt"), "Shout")
	testbed.Contains(t, p.mcp.OK("editor_context", nil), "Shout")

	// A crashed window's extension host still answers, and the third window will have been used last.
	second.Crash()
	third := openWindow(t, server, p.root)
	third.selects(t, p.path(p.write("third.txt", "Report\n")), "Report")
	// On a busy machine a live window can be as slow to answer as a crashed one.
	shows := func(part string) {
		testbed.Eventually(t, "the window with "+part, func() bool {
			context := p.mcp.OK("editor_context", nil)
			testbed.Lacks(t, context, "has stopped answering")
			return strings.Contains(context, part)
		})
	}
	shows("Active: third.txt")
	third.types(t, "Lost")
	testbed.Eventually(t, "the denial", func() bool { return p.guard("Edit", "third.txt").Specific.Decision == "deny" })
	third.Crash()
	shows("Shout")
	testbed.Eventually(t, "a warning in place of the denial", func() bool {
		return strings.Contains(p.hook("PreToolUse", "Edit", "third.txt").SystemMessage, "had some when it stopped answering")
	})
	testbed.Eventually(t, "the only window of the other folder to be given up", func() bool {
		return strings.Contains(inner.mcp.OK("editor_context", nil), "has stopped answering")
	})
}
