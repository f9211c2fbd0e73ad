package workbench

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/vscodebed"
)

type args = testbed.Args

// rig is a project that is open in VS Code, and a session in it.
type rig struct {
	*testing.T
	bed    *testbed.Bed
	root   string
	window *vscodebed.Window
	mcp    *testbed.MCP
}

func TestVSCode(t *testing.T) {
	testbed.Program(t, "node")
	bed := testbed.New(t)
	bed.Setenv("npm_config_update_notifier", "false")
	bed.Setenv("SHELL", testbed.Program(t, "bash"))
	root := bed.Dir("my shop")
	testbed.Must(t, os.CopyFS(root, os.DirFS("testdata/project")))
	window := vscodebed.Start(bed, map[string]any{
		"terminal.integrated.gpuAcceleration": "off",
		// No case needs a language server or git, which would keep a core busy. Java's grammar folds, and has no server.
		"files.associations": args{"*.js": "java", "*.ts": "java"}, "git.enabled": false, "debug.allowBreakpointsEverywhere": true,
	}).Open(t, root)
	for _, c := range []struct {
		name string
		run  func(rig)
	}{
		{"terminal commands", terminalCommands},
		{"terminal reuse", terminalReuse},
		{"terminal server", terminalServer},
		{"terminal never ends", neverEnds},
		{"terminal of the user", usersTerminal},
		{"terminal without integration", withoutIntegration},
		{"tasks", tasks},
		{"tests", testExplorer},
		{"unsaved work", unsavedWork},
		{"debug node", debugNode},
		{"debug npm test", debugInTerminal},
		{"debug running program", debugRunning},
		{"debug hit count and exception", debugException},
		{"debug mistakes", debugMistakes},
		{"page breakpoint first", breakpointThenBrowser},
		{"page browser first", browserThenBreakpoint},
		{"page from launch.json", browserFromLaunchJSON},
		{"api commands", apiCommands},
		{"api eval", apiEval},
		{"api events", apiEvents},
		{"api docs", apiDocs},
		{"peers", peersRead},
		{"terminal prints 100 MB", flood},
		{"reload with proposed APIs", reload},
		{"tests with proposed APIs", testObserver},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := rig{T: t, bed: bed, root: root, window: window}.session()
			defer r.tidy()
			c.run(r)
		})
	}
	t.Run("killed extension host", func(t *testing.T) { killed(rig{T: t, bed: bed, root: root, window: window}.session()) })
}

// session starts another session in the project.
func (r rig) session() rig {
	r.mcp = r.bed.MCP(r.root, "--approvals", "client").In(r.T)
	r.Cleanup(r.mcp.Close)
	return r
}

func (r rig) tidy() {
	r.window.Screenshot(r, strings.ReplaceAll(r.Name(), "/", "-"))
	r.user(`vscode.debug.removeBreakpoints(vscode.debug.breakpoints);
		await vscode.debug.stopDebugging();
		vscode.window.terminals.forEach((terminal) => terminal.dispose());
		for (const document of vscode.workspace.textDocuments.filter((document) => document.isDirty)) {
			await vscode.window.showTextDocument(document);
			await vscode.commands.executeCommand('workbench.action.files.revert');
		}
		await vscode.commands.executeCommand('workbench.action.closeAllEditors');`)
}

// ok calls a tool that must succeed and say every part.
func (r rig) ok(tool string, arguments args, parts ...string) string {
	r.Helper()
	said := r.mcp.OK(tool, arguments)
	r.Logf("%s %v\n%.1500s", tool, arguments, said)
	testbed.Contains(r, said, parts...)
	return said
}

func (r rig) fails(tool string, arguments args, code string, parts ...string) {
	r.Helper()
	said := r.mcp.Fails(tool, arguments, code)
	r.Logf("%s %v\n%.1500s", tool, arguments, said)
	testbed.Contains(r, said, parts...)
}

// eventually repeats a call until it says the part.
func (r rig) eventually(tool string, arguments args, part string) (said string) {
	r.Helper()
	defer func() { r.Logf("%s %v\n%.1500s", tool, arguments, said) }()
	testbed.Eventually(r, part, func() bool {
		said = r.mcp.Call(tool, arguments).Text()
		return strings.Contains(said, part)
	})
	return said
}

// user acts in the window, past the extension under test.
func (r rig) user(body string, arguments ...any) string {
	r.Helper()
	return r.window.Eval(r, body, arguments...)
}

// types leaves unsaved text at the start of a file.
func (r rig) types(file, text string) {
	r.Helper()
	r.user(`const editor = await vscode.window.showTextDocument(vscode.Uri.file(args[0]));
		await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), args[1]));`, r.path(file), text)
}

func (r rig) path(file string) string { return filepath.Join(r.root, file) }

func (r rig) read(file string) string {
	r.Helper()
	data, err := os.ReadFile(r.path(file))
	testbed.Must(r, err)
	return string(data)
}

func (r rig) exists(file string) bool {
	_, err := os.Stat(r.path(file))
	return err == nil
}

// find returns a pattern's first group.
func (r rig) find(said, pattern string) string {
	r.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(said)
	if match == nil {
		r.Fatalf("no %s in:\n%s", pattern, said)
	}
	return match[1]
}

func (r rig) id(said string) string { return r.find(said, `\b(t[0-9a-f]{6})\b`) }
