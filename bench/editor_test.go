//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/nvimbed"
	"session-bridge/internal/testbed/vscodebed"
)

const (
	sampleFiles   = 1000
	sampleCallers = 50
)

// sampleProject has sampleFiles source files in 20 folders, of which sampleCallers call Add in calc.
func sampleProject(bed *testbed.Bed, extension string) (root, calc string) {
	root = bed.Dir(extension)
	write := func(name, format string, args ...any) string {
		return bed.Write(filepath.Join(root, name), fmt.Sprintf(format, args...))
	}
	forms := map[string][2]string{
		"go": {"package p\n\nfunc F%d() int { return 1 }\n", "package p\n\nimport \"example.test/sample/calc\"\n\nfunc F%d() int { return calc.Add(1, 2) }\n"},
		"ts": {"export const F%d = 1;\n", "import * as calc from \"../calc/calc\";\n\nexport const F%d = calc.Add(1, 2);\n"},
	}[extension]
	for i := range sampleFiles {
		form := forms[0]
		if i < sampleCallers {
			form = forms[1]
		}
		write(fmt.Sprintf("p%d/f%d.%s", i%20, i, extension), form, i)
	}
	if extension == "go" {
		write("go.mod", "module example.test/sample\n\ngo 1.22\n")
		return root, write("calc/calc.go", "package calc\n\n// Add adds.\nfunc Add(a, b int) int { return a + b }\n")
	}
	write("tsconfig.json", `{"compilerOptions": {"lib": ["es2022"], "types": []}}`)
	return root, write("calc/calc.ts", "// Add adds.\n\nexport\nfunction Add(a: number, b: number) { return a + b; }\n")
}

// againstEditor measures a peer's call and the guard while an editor has the file active.
func againstEditor(t *testing.T, bed *testbed.Bed, name, root, file string) {
	owner, peer := bed.MCP(root), bed.MCP(bed.Dir("elsewhere"))
	owner.OK("mesh_start", testbed.Args{"name": "owner"})
	peer.OK("mesh_start", nil)
	testbed.Contains(t, peer.OK("editor_context", testbed.Args{"peer": "owner"}), "Active: ", name)
	times := medians(500, floorTrip(bed), func() { owner.OK("editor_context", nil) }, func() { peer.OK("editor_context", testbed.Args{"peer": "owner"}) })
	floor, local, remote := times[0], times[1], times[2]
	report(t, "a peer's editor_context, "+name, fmt.Sprintf("%s = local %s + %.2f × the floor of %s", ms(remote), ms(local), float64(remote-local)/float64(floor), ms(floor)),
		"at most local + 3 ×", remote <= local+3*floor)

	bridge := testbed.Binary(t)
	event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"c1","cwd":%q,"tool_name":"Edit","tool_input":{"file_path":%q}}`, root, file)
	hook := bed.Command(root, bridge, "hook")
	hook.Stdin = strings.NewReader(event)
	testbed.Contains(t, bed.Run(hook).Stdout, `"deny"`)
	times = medians(300, process(bed, root, "", bridge, "version"), process(bed, root, event, bridge, "hook"))
	reportRatio(t, "the pre-write hook / bridge version, "+name, times[1], times[0], 1.5)
}

func TestEditorNeovim(t *testing.T) {
	bed := testbed.New(t)
	root := bed.Dir("app")
	file := bed.Write("app/note.txt", "saved\n")
	nvimbed.Start(bed, root, "").Lua(t, `vim.cmd.edit(args[1]) vim.fn.setline(1, 'unsaved')`, file)
	againstEditor(t, bed, "Neovim", root, file)
}

func TestEditorVSCode(t *testing.T) {
	bed := testbed.New(t)
	root := bed.Dir("app")
	file := bed.Write("app/note.txt", "saved\n")
	vscodebed.Start(bed, nil).Open(t, root).Eval(t, `const editor = await vscode.window.showTextDocument(vscode.Uri.file(args[0]));
		await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'un'));`, file)
	againstEditor(t, bed, "code-server", root, file)
}

// bareReferences returns work that asks a language server of its own for the references of Add, and leaves the answer undecoded.
func bareReferences(bed *testbed.Bed, root, calc, text, language string, column int, options any, command ...string) func() {
	t, ctx := bed.T, context.Background()
	cmd := bed.Command(root, testbed.Program(t, command[0]), command[1:]...)
	stdin, err := cmd.StdinPipe()
	testbed.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	testbed.Must(t, err)
	bed.Start(cmd)
	stream := jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{stdout, stdin}, jsonrpc2.VSCodeObjectCodec{})
	conn := jsonrpc2.NewConn(ctx, stream, jsonrpc2.HandlerWithError(func(context.Context, *jsonrpc2.Conn, *jsonrpc2.Request) (any, error) { return nil, nil }))
	t.Cleanup(func() { _ = conn.Close() })
	var answer json.RawMessage
	testbed.Must(t, conn.Call(ctx, "initialize", lsp.Object{"rootUri": lsp.FileURI(root), "capabilities": lsp.Object{}, "initializationOptions": options}, &answer))
	testbed.Must(t, conn.Notify(ctx, "initialized", lsp.Object{}))
	testbed.Must(t, conn.Notify(ctx, "textDocument/didOpen", lsp.Object{"textDocument": lsp.Object{"uri": lsp.FileURI(calc), "languageId": language, "version": 1, "text": text}}))
	params := lsp.About(calc)
	params["position"], params["context"] = lsp.Object{"line": 3, "character": column}, lsp.Object{"includeDeclaration": true}
	return func() {
		testbed.Must(t, conn.Call(ctx, "textDocument/references", params, &answer))
		if found := strings.Count(string(answer), `"uri"`); found != sampleCallers+1 {
			t.Fatalf("%s found %d references", command[0], found)
		}
	}
}

func TestEditorReferences(t *testing.T) {
	bed := testbed.New(t)
	bed.UseGo()
	for _, server := range []struct {
		extension, language string
		column              int
		options             any
		command             []string
	}{
		{"go", "go", len("func "), nil, []string{"gopls"}},
		{"ts", "typescript", len("function "), lsp.Object{"disableAutomaticTypingAcquisition": true, "tsserver": lsp.Object{"useSyntaxServer": "never"}}, []string{"typescript-language-server", "--stdio"}},
	} {
		root, calc := sampleProject(bed, server.extension)
		text, err := os.ReadFile(calc)
		testbed.Must(t, err)
		session := bed.MCP(root)
		ours := func() {
			if found := strings.Count(session.OK("code_references", testbed.Args{"file": calc, "symbol": "Add"}), "│"); found != sampleCallers+1 {
				t.Fatalf("code_references found %d", found)
			}
		}
		times := medians(300, bareReferences(bed, root, calc, string(text), server.language, server.column, server.options, server.command...), ours)
		added := times[1] - times[0]
		report(t, "warm code_references over MCP, "+server.command[0], fmt.Sprintf("%s = the server's %s + %s", ms(times[1]), ms(times[0]), ms(added)),
			"adds at most 5 ms or 20%", added <= max(5*time.Millisecond, times[0]/5))
	}
}

func TestEditorSearch(t *testing.T) {
	bed := testbed.New(t)
	searching := func(files int) func() {
		root := bed.Dir(fmt.Sprint(files))
		bed.Write(filepath.Join(root, ".gitignore"), "*.log\n/build/\n")
		for i := range files {
			bed.Write(fmt.Sprintf("%s/d%d/f%d.go", root, i/20, i), strings.Repeat("\tsome.Ordinary(line, of, code) // and a comment\n", 80))
		}
		bed.Write(filepath.Join(root, "z.go"), "needle\n")
		session := bed.MCP(root)
		return func() { testbed.Contains(t, session.OK("editor_search", testbed.Args{"query": "needle"}), "z.go:1:1") }
	}
	times := medians(21, searching(2000), searching(20_000))
	reportRatio(t, "editor_search in 20,000 files / 2,000", times[1], times[0], 12)
}
