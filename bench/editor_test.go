//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/nvimbed"
	"session-bridge/internal/testbed/vscodebed"
)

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
