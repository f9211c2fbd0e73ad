package chat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/testbed/vscodebed"
)

type args = testbed.Args

const (
	dialog      = ".monaco-dialog-box"
	replies     = ".interactive-response"
	input       = ".interactive-input-part"
	suggestions = ".suggest-widget.visible .monaco-list-row.focused"
	toasts      = ".notification-toast"
	picker      = ".quick-input-widget"
	output      = ".output-view .view-lines"
	calcText    = "export function add(a, b) {\n  return a - b;\n}\nexport const zero = 0;\n"
)

// rig is the one window that all cases share, on the folder app.
type rig struct {
	*vscodebed.Window

	bed    *testbed.Bed
	folder string
	api    *modelapi.Server
	script atomic.Pointer[modelapi.Script]
}

func newRig(t *testing.T) *rig {
	r := &rig{bed: testbed.New(t)}
	r.folder = r.bed.Dir("app")
	r.api = modelapi.Start(t, func(request modelapi.Request) modelapi.Reply { return (*r.script.Load())(request) })
	r.api.PlainMarker = "You have no tools here"
	claudetty.Use(r.bed, r.api)
	// VS Code gives extensions the PATH of a login shell.
	r.bed.Setenv("BRIDGE_CLAUDE", testbed.Program(t, "claude"))
	r.bed.Setenv("CLAUDE_CODE_MAX_RETRIES", "0")
	r.bed.Write("app/calc.js", calcText)
	r.bed.Write("app/notes.txt", "one two three four five\n")
	r.bed.Write("app/.env", "KEY=hunter2\n")
	// As a user would have it: the plugin installed, and bridge found through that.
	r.bed.Bridge(r.bed.Root, "install").Exits(0)
	// No case needs a language server or git, which would keep a core busy.
	quiet := map[string]any{"files.associations": args{"*.js": "plaintext", "*.md": "plaintext"}, "git.enabled": false, "npm.autoDetect": "off"}
	r.Window = vscodebed.Start(r.bed, quiet).Open(t, r.folder)
	return r
}

func TestInVSCode(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the dialog", r.dialogDecides},
		{"an unanswered dialog", r.dialogLapses},
		{"a conversation", r.conversation},
		{"cancelling", r.cancelling},
		{"failures", r.failures},
		{"a typed #file", r.typedFile},
		{"the model entry", r.modelEntry},
		{"triggers", r.triggers},
		{"peers", r.peers},
		{"audit log and doctor", r.auditAndDoctor},
		{"debug browser", r.debugBrowser},
		{"proposed APIs", r.allowingProposals},
		{"plain chat", r.plainChat},
		{"a new session from the picker", r.newSession},
		{"a listed session", r.listedSession},
		{"resuming", r.resuming},
		{"closing the window", r.closing},
	} {
		t.Run(c.name, func(t *testing.T) {
			r.bed.T = t
			defer func() {
				if t.Failed() {
					r.Screenshot(t, "failed "+c.name)
					r.Type(t, kb.Escape)
				}
			}()
			c.run(t)
		})
	}
}

// plays has the model give these replies in turn, whatever it is asked.
func (r *rig) plays(turns ...modelapi.Reply) {
	var played atomic.Int32
	r.script.Store(new(modelapi.Script(func(modelapi.Request) modelapi.Reply { return turns[min(int(played.Add(1)), len(turns))-1] })))
}

// asked waits for the model's first request that brings the text.
func (r *rig) asked(t *testing.T, text string) modelapi.Request {
	t.Helper()
	var found int
	testbed.Eventually(t, "the model to get "+text, func() bool {
		found = slices.IndexFunc(r.api.Requests(), func(request modelapi.Request) bool { return request.Brings(text) })
		return found >= 0
	})
	return r.api.Requests()[found]
}

func (r *rig) run(t *testing.T, command string, arguments ...any) {
	t.Helper()
	r.Eval(t, `await vscode.commands.executeCommand(...args)`, append([]any{command}, arguments...)...)
}

// newChat leaves the focus in an empty chat's input.
func (r *rig) newChat(t *testing.T) {
	t.Helper()
	r.run(t, "workbench.action.chat.open")
	r.run(t, "workbench.action.chat.newChat")
	testbed.Eventually(t, "an empty chat", func() bool { return r.Text(t, replies) == "" })
	// With no Copilot, and without anybody picking it.
	r.WaitForText(t, ".chat-input-toolbars", "Claude")
}

func (r *rig) send(t *testing.T, message string) {
	t.Helper()
	r.Eval(t, `vscode.commands.executeCommand('workbench.action.chat.open', {query: args[0]})`, message)
}

// answered waits until a reply with the text has ended.
func (r *rig) answered(t *testing.T, text string) {
	t.Helper()
	r.WaitForText(t, replies+":not(.chat-response-loading)", text)
}

// decide waits for a dialog with the text, and presses the button.
func (r *rig) decide(t *testing.T, text, button string) {
	t.Helper()
	r.WaitForText(t, dialog, text)
	selector := dialog + " .monaco-button"
	if button == "Allow" {
		selector += ":nth-child(2)"
	}
	r.Click(t, selector, button)
	testbed.Eventually(t, "the dialog to close", func() bool { return !strings.Contains(r.Text(t, dialog), text) })
}

// palette runs a command as a user does, from the list that the status bar item opens.
func (r *rig) palette(t *testing.T, title string) {
	t.Helper()
	r.run(t, "notifications.clearAll")
	r.Click(t, ".statusbar-item", "Bridge")
	r.choose(t, "Bridge: "+title)
}

func (r *rig) choose(t *testing.T, label string) {
	t.Helper()
	r.Click(t, picker+" .monaco-list-row", label)
}

// enter answers the input box with that title.
func (r *rig) enter(t *testing.T, title, text string) {
	t.Helper()
	r.WaitForText(t, picker+" .quick-input-title", title)
	r.Type(t, text+kb.Enter)
}

// selects shows a file, with the lines from first to last selected.
func (r *rig) selects(t *testing.T, name string, first, last int) {
	t.Helper()
	r.Eval(t, `await vscode.window.showTextDocument(vscode.Uri.file(args[0]), {selection: new vscode.Range(args[1] - 1, 0, args[2], 0)})`,
		filepath.Join(r.folder, name), first, last)
}

func (r *rig) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.folder, name))
	return string(data)
}
