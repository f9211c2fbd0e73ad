package workbench

import (
	"os"
	"path/filepath"

	"session-bridge/internal/testbed"
)

func apiCommands(r rig) {
	r.ok("vscode_commands", args{"query": "FOLD all"}, "editor.foldAll\n", "editor.foldAllMarkerRegions")
	r.ok("vscode_commands", nil, "offset=200")
	r.ok("vscode_execute_command", args{"command": "vscode.open", "args": []any{args{"$uri": r.path("main.js")}}})
	r.ok("vscode_execute_command", args{"command": "vscode.open", "args": []any{args{"$uri": r.path("cart.js")}, 2}})
	r.ok("vscode_eval", args{"code": "vscode.window.visibleTextEditors.map((editor) => [editor.viewColumn, editor.document.uri])"}, `[1,"`+r.path("main.js"), `[2,"`+r.path("cart.js"))
	testbed.Eventually(r, "code to fold", func() bool {
		r.mcp.OK("vscode_execute_command", args{"command": "editor.foldAll"})
		return r.user(`return vscode.window.visibleTextEditors.some((editor) => editor.visibleRanges.length > 1)`) == "true"
	})
	r.fails("vscode_execute_command", args{"command": "editor.foldAl"}, "not_found", "editor.foldAll")
	r.fails("vscode_execute_command", args{"command": "vscode.executeHoverProvider", "args": []any{"cart.js"}}, "failed", "$uri")
}

func apiEval(r rig) {
	for code, want := range map[string]string{
		"vscode.extensions.all.filter((e) => e.isActive)":                                     `{"id":"bridge.session-bridge","version":`,
		"console.log('a', {b: 1}); const n = await 20; return n + 1":                          "21\n```\nConsole:\n```\na { b: 1 }",
		"new vscode.Hover(new vscode.MarkdownString('**hi**'), new vscode.Range(1, 2, 3, 4))": `"range":{"start":{"line":1,"character":2},"end":{"line":3,"character":4}`,
		"new vscode.MarkdownString('**hi**')":                                                 `"value":"**hi**"`,
		"const a = {n: 1n, m: new Map([[1, NaN]]), f() {}}; a.a = a; return a":                `{"n":"1","m":[[1,"NaN"]],"f":"[function f]","a":"[circular]"}`,
		"({get bad() { throw new Error('no') }, good: 1})":                                    `{"bad":"[threw no]","good":1}`,
	} {
		r.ok("vscode_eval", args{"code": code}, want)
	}
	for _, code := range []string{"'x'.repeat(1e8)", "Array(1e7).fill({a: [1, 2]})", "vscode", "const deep = () => ({get a() { return deep() }, get b() { return deep() }}); return deep()"} {
		if said := r.ok("vscode_eval", args{"code": code}, "Parts were left out"); len(said) > 30000 {
			r.Errorf("%s gave %d bytes", code, len(said))
		}
	}
	r.fails("vscode_eval", args{"code": "return ("}, "invalid_argument", "SyntaxError")
	r.fails("vscode_eval", args{"code": "vscode.window.nothing()"}, "failed", "not a function", "vscode_api_docs")
	r.fails("vscode_eval", args{"code": "new Promise(() => {})", "timeoutSeconds": 1}, "timeout")
	r.fails("vscode_eval", args{"code": "for (;;) {}"}, "timeout", "was ended")
	r.ok("vscode_eval", args{"code": "1 + 1;"}, "2")
}

func apiEvents(r rig) {
	r.fails("vscode_subscribe", args{"event": "onDidSaveTextDocument"}, "not_found", "workspace.onDidSaveTextDocument")
	r.fails("vscode_subscribe", args{"event": "window.createTerminal"}, "not_found")
	testbed.Contains(r, r.bed.Bridge(r.root, "call", "vscode_subscribe", "event=workspace.onDidSaveTextDocument").Exits(1).Stderr, "bridge mcp")
	r.ok("vscode_subscribe", args{"event": "workspace.onDidSaveTextDocument"})
	r.ok("vscode_subscribe", args{"event": "vscode.workspace.onDidChangeTextDocument"}, "onDidSaveTextDocument, workspace.onDidChangeTextDocument")
	r.bed.Write(r.path(".env"), "")
	r.types(".env", "TOKEN=hunter2")
	r.types("notes.txt", "typed ")
	r.user(`await vscode.workspace.saveAll()`)
	all := r.eventually("bridge_events", args{"source": "vscode"}, `onDidSaveTextDocument {"uri":"`+r.path("notes.txt"))
	testbed.Contains(r, all, `"text":"typed "`, "withheld")
	testbed.Lacks(r, all, "hunter2")

	r.ok("vscode_subscribe", args{"event": "workspace.onDidChangeTextDocument", "remove": true})
	r.types("cart.js", "/* unheard */")
	r.user(`await vscode.workspace.saveAll()`)
	testbed.Lacks(r, r.eventually("bridge_events", args{"source": "vscode"}, r.path("cart.js")), "unheard")
}

func apiDocs(r rig) {
	r.ok("vscode_api_docs", args{"query": "window"}, "live object", "window.showTextDocument │ function", "window.onDidChangeActiveTextEditor │ event")
	r.ok("vscode_api_docs", args{"query": "ViewColumn"}, "ViewColumn.Beside │ = -2")

	vite, err := filepath.EvalSymlinks(testbed.Program(r, "vite"))
	testbed.Must(r, err)
	testbed.Must(r, os.CopyFS(r.path("node_modules/@types/vscode"), os.DirFS(filepath.Join(vite, "../../../@types/vscode"))))
	r.ok("vscode_api_docs", args{"query": "vscode.window.showTextDocument"}, "node_modules/@types/vscode/index.d.ts", "function showTextDocument(uri: Uri, options?: TextDocumentShowOptions)", "@param")
	r.ok("vscode_api_docs", args{"query": "TextEditor"}, "interface TextEditor", "TextEditor.edit │ edit(callback", "TextEditor.hide │")
	r.ok("vscode_api_docs", args{"query": "clipboard read"}, "Clipboard.readText")
	r.ok("vscode_api_docs", args{"query": "onDidWriteTerminalData"}, "window.onDidWriteTerminalData │ event [live]")
	r.ok("vscode_api_docs", args{"query": "zzzz"}, "Nothing matches")
}
