package editor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

func TestACheckOfTheWorkspaceGoesOnWhereItsTimeRanOut(t *testing.T) {
	files := map[string]string{"late.slow": "text\n"}
	for i := range 20 {
		files[fmt.Sprintf("early%d.slow", i)] = "text\n"
	}
	p := withFiles(t, "node", files)
	script, err := filepath.Abs("testdata/slow-server.js")
	testbed.Must(t, err)
	gate, log := filepath.Join(p.bed.Root, "gate"), filepath.Join(p.bed.Root, "asked")
	p.set("editor.servers.slow.command", fmt.Sprintf("[%q, %q, %q, %q]", testbed.Program(t, "node"), script, gate, log))
	p.set("editor.servers.slow.extensions", `["slow"]`)
	runOutOfTime := func() {
		_ = os.Remove(gate)
		p.set("editor.waitSeconds", "1")
		var said string
		testbed.Eventually(t, "all files but one", func() bool {
			said = p.mcp.OK("diagnostics_get", nil)
			return strings.Contains(said, "20 of 21 source files were checked")
		})
		testbed.Contains(t, said, "20 problems, and perhaps more:", "Cut here", "ask again")
	}
	filesAsked := func() int {
		p.bed.Write(gate, "")
		p.bed.Write(log, "")
		p.set("editor.waitSeconds", "60")
		testbed.Contains(t, p.mcp.OK("diagnostics_get", nil), "21 problems:")
		asked, err := os.ReadFile(log)
		testbed.Must(t, err)
		return strings.Count(string(asked), "\n")
	}

	runOutOfTime()
	equal(t, "files asked about by the next call", filesAsked(), 1)
	equal(t, "files asked about once a check has ended", filesAsked(), 21)
	runOutOfTime()
	p.write("early0.slow", "other text\n")
	equal(t, "files asked about after a change", filesAsked(), 21)
}
