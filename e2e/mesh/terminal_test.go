package mesh

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/testbed"
)

// terminal is a shell line that runs on a real terminal, where $B is the binary.
type terminal struct {
	w      *world
	socket string
}

func (w *world) terminal(folder string, width int, line string) terminal {
	w.t.Helper()
	term := terminal{w, fmt.Sprintf("%s/tmux%d", w.Root, entries(w.Root))}
	term.tmux("-u", "-f", "/dev/null", "new-session", "-d", "-x", fmt.Sprint(width), "-y", "30", "-c", folder,
		"-e", "B="+testbed.Binary(w.t), "trap : INT; "+line+"; echo \"exit $?\"; cat")
	w.t.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (term terminal) tmux(words ...string) string {
	term.w.t.Helper()
	return term.w.Run(term.w.Command(term.w.Root, testbed.Program(term.w.t, "tmux"), append([]string{"-S", term.socket}, words...)...)).Exits(0).Stdout
}

// shows waits for text, and returns the screen with its colours.
func (term terminal) shows(text string) (screen string) {
	term.w.t.Helper()
	defer func() {
		if term.w.t.Failed() {
			term.w.t.Log(screen)
		}
	}()
	eventually(term.w.t, "the terminal to show "+text, func() bool {
		screen = term.tmux("capture-pane", "-p", "-e", "-J")
		return strings.Contains(ansi.Strip(screen), text)
	})
	return strings.TrimSpace(screen)
}

func TestThePeersTableFitsItsTerminal(t *testing.T) {
	w := newWorld(t)
	app := w.shell("app")
	w.Write("home/code/日本語のライブラリ/.git/HEAD", "ref: refs/heads/feature/oauth-refresh-tokens\n")
	w.Bridge(w.Home+"/code/日本語のライブラリ", "start", "--name", "library", "--summary", "認証 API を作り直しています 🔐, and then some more words\x1b[2J").Exits(0)
	app.send("library", "hello")
	for _, width := range []int{200, 100, 80, 50, 30} {
		screen := w.terminal(app.Path, width, "$B peers").shows("exit 0")
		t.Log("\n" + ansi.Strip(screen))
		lines := strings.Split(ansi.Strip(screen), "\n")
		equal(t, "lines", len(lines), 6)
		for _, line := range lines {
			equal(t, "whether this fits: "+line, ansi.StringWidth(strings.TrimRight(line, " ")) <= width, true)
		}
		contains(t, screen, "○", "\x1b[")
		if width >= 80 {
			contains(t, ansi.Strip(screen), "app (you)", app.ID, "idle", "認証", "ブラリ")
		}
	}
	plain := w.terminal(app.Path, 200, "NO_COLOR=1 $B peers").shows("exit 0")
	lacks(t, plain, "\x1b", "○")
	contains(t, plain, "~/code/日本語のライブラリ", `words\x1b[2J`)
}

func TestAskShowsWhatItWaitsFor(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.startedClient("lib")
	term := w.terminal(app.Path, 100, "$B ask why")
	term.shows("Waiting for lib: queued; it is idle")
	id := idIn(t, lib.OK("mesh_listen", nil))
	term.shows("Waiting for lib: delivered")
	lib.hook("PermissionRequest", nil)
	term.shows("blocked at a dialog")
	lib.OK("mesh_reply", args{"id": id, "text": "because\x1b]0;title\a\x1b[2J"})
	equal(t, "the screen", ansi.Strip(term.shows("exit 0")), `because\x1b]0;title\x07\x1b[2J`+"\nexit 0")

	// Ctrl+C says how to go on, and ends the command as a shell expects.
	term = w.terminal(app.Path, 200, "$B ask again")
	term.shows("Waiting for lib")
	term.tmux("send-keys", "C-c")
	contains(t, term.shows("exit 130"), "bridge wait msg-")
}

func TestWatchRedrawsOnChange(t *testing.T) {
	w := newWorld(t)
	app := w.shell("app")
	term := w.terminal(app.Path, 100, "$B peers --watch")
	term.shows("app (you)")
	lib := w.shell("lib")
	id := app.post("lib", "What changed?")
	term.shows("queued")
	lib.run("reply", id, "Login did.").Exits(0)
	term.shows("Login did.")
	screen := ansi.Strip(term.shows("answered"))
	t.Log("\n" + screen)
	equal(t, "tables of sessions", strings.Count(screen, "NAME"), 1)
	term.tmux("send-keys", "C-c")
	lacks(t, term.shows("exit 0"), "NAME")
}

func TestATerminalCanLoosenAPermission(t *testing.T) {
	w := newWorld(t)
	w.terminal(w.Root, 100, "$B config permissions.write allow").shows("exit 0")
	contains(t, w.mcp("app").OK("mesh_share", args{"groups": []string{"debug"}}), "debug")
}
