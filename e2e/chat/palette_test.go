package chat

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

func (r *rig) peers(t *testing.T) {
	library := r.bed.Dir("library")
	r.bed.Bridge(library, "start", "--summary", "Owns the sums").Exits(0)
	r.bed.StartBridge(library, "listen", "--exec", "tr a-z A-Z")
	r.run(t, "workbench.action.closeAuxiliaryBar")

	r.palette(t, "Show Peers")
	r.WaitForText(t, picker, "Owns the sums")
	r.Screenshot(t, "peers")
	r.choose(t, "library")
	r.enter(t, "Ask library", "anybody $(there)?")
	r.WaitForText(t, output, "ANYBODY $(THERE)?")

	r.selects(t, ".env", 1, 1)
	r.palette(t, "Ask a Peer")
	r.WaitForText(t, toasts, "withheld")

	r.bed.Write("app/sum.js", "// first\nsum(1, 2);\n// last\n")
	r.selects(t, "sum.js", 2, 2)
	r.palette(t, "Ask a Peer")
	r.choose(t, "library")
	r.enter(t, "Ask library", "is this right?")
	r.WaitForText(t, output, "SUM(1, 2);")
	r.Screenshot(t, "answer")
	mail := r.bed.Bridge(library, "log", "--json").Exits(0).Stdout
	testbed.Contains(t, mail, "is this right?", "sum.js:2-2")
	testbed.Lacks(t, mail, "// first", "// last")
}

func (r *rig) auditAndDoctor(t *testing.T) {
	r.palette(t, "Show Audit Log")
	r.bed.Bridge(r.folder, "call", "editor_languages").Exits(0)
	r.WaitForText(t, output, "editor_languages")
	r.Screenshot(t, "audit")

	r.palette(t, "Doctor")
	r.WaitForText(t, output, "Claude Code 2.")
	r.Screenshot(t, "doctor")
}

func (r *rig) debugBrowser(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("<!doctype html><h1>Under the debugger</h1>"))
	}))
	defer site.Close()
	r.palette(t, "Launch Debug Browser")
	r.enter(t, "The page to open", strings.TrimPrefix(site.URL, "http://"))
	defer r.Eval(t, `await vscode.debug.stopDebugging()`)

	client := r.bed.MCP(r.folder, "--approvals", "client")
	testbed.Eventually(t, "browser_connect to find it", func() bool { return !client.Call("browser_connect", nil).IsError })
	client.OK("browser_wait", args{"text": "Under the debugger"})
}
