//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/nvimbed"
	"session-bridge/internal/testbed/vscodebed"
)

// reportSlowest prints the worst of several tries against a limit. A try sets its scene, and returns the work to time.
func reportSlowest(t *testing.T, measure string, limit time.Duration, tries int, try func() (work func())) {
	t.Helper()
	var slowest time.Duration
	for range tries {
		slowest = max(slowest, timed(try()))
	}
	report(t, fmt.Sprintf("%s, slowest of %d", measure, tries), ms(slowest), fmt.Sprint("at most ", limit), slowest <= limit)
}

func TestMeshDeadlines(t *testing.T) {
	const tries, limit = 10, 2 * time.Second

	reportSlowest(t, "a ring of three asks returns with the incoming questions", limit, tries, func() func() {
		bed, ring := testbed.New(t), []string{"a", "b", "c"}
		for _, name := range ring {
			bed.Bridge(bed.Dir(name), "start").Exits(0)
		}
		return func() {
			var asks []*testbed.Process
			for i, name := range ring {
				asks = append(asks, bed.StartBridge(bed.Dir(name), "ask", "--to", ring[(i+1)%len(ring)], "What changed?"))
			}
			for _, ask := range asks {
				ask.Wait().Exits(5)
			}
		}
	})

	peerGoes := func(leave func(*testbed.MCP)) func() func() {
		return func() func() {
			bed := testbed.New(t)
			library := bed.MCP(bed.Dir("library"))
			library.OK("mesh_start", nil)
			ask := bed.StartBridge(bed.Dir("app"), "ask", "--to", "library", "What changed?")
			library.OK("mesh_listen", nil)
			return func() {
				leave(library)
				ask.Wait().Exits(4)
			}
		}
	}
	reportSlowest(t, "an ask learns that its peer was killed", limit, tries, peerGoes((*testbed.MCP).Kill))
	reportSlowest(t, "an ask learns that its peer has stopped", limit, tries, peerGoes(func(peer *testbed.MCP) { peer.OK("mesh_stop", nil) }))

	reportSlowest(t, "a note arrives without file events", limit, tries, func() func() {
		bed := testbed.New(t)
		bed.Bridge(bed.Root, "config", "watch", "poll").Exits(0)
		listen := bed.StartBridge(bed.Dir("library"), "listen")
		testbed.Eventually(t, "the listener", func() bool { return strings.Contains(bed.Bridge(bed.Root, "peers").Stdout, "listening") })
		return func() {
			bed.Bridge(bed.Dir("app"), "send", "--to", "library", "Done.").Exits(0)
			listen.Wait().Exits(0)
		}
	})
}

func TestEditorDeadlineOfABusyNeovim(t *testing.T) {
	bed := testbed.New(t)
	root := bed.Dir("app")
	neovim, server := nvimbed.Start(bed, root, ""), bed.MCP(root)
	isBusy := func() bool { return server.Call("editor_context", nil).IsError }
	release := func() {
		neovim.Keys(t, "<C-c>")
		testbed.Eventually(t, "Neovim to answer", func() bool { return !isBusy() })
	}
	defer release()
	for awaited, keys := range map[string]string{"a second key": "g", "a shell command": ":silent !sleep 60<CR>"} {
		reportSlowest(t, "editor_busy from a Neovim that waits for "+awaited, 2*time.Second, 5, func() func() {
			release()
			neovim.Keys(t, keys)
			testbed.Eventually(t, "Neovim to wait", isBusy)
			return func() { server.Fails("editor_context", nil, "editor_busy") }
		})
	}
}

func TestEditorDeadlineAmongDeadWindows(t *testing.T) {
	bed := testbed.New(t)
	root, editor := bed.Dir("app"), vscodebed.Start(bed, nil)
	open := func(file string) *vscodebed.Window {
		window := editor.Open(t, root)
		window.Eval(t, `await vscode.window.showTextDocument(vscode.Uri.file(args[0]))`, bed.Write("app/"+file, "text\n"))
		return window
	}
	open("live.txt")
	open("crashed.txt").Crash()
	reportSlowest(t, "the live window is found among 15 dead ones and a crashed tab", time.Second, 10, func() func() {
		vscodebed.AddDeadWindows(bed, root, 15)
		server := bed.MCP(root)
		return func() { testbed.Contains(t, server.OK("editor_context", nil), "Active: live.txt") }
	})
}
