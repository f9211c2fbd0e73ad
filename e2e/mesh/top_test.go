package mesh

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/testbed"
)

// openedWith is a stand-in client whose session has begun with more variables.
func (w *world) openedWith(folder string, variables ...string) *client {
	w.t.Helper()
	c := w.client(folder, "conversation-"+toJSON(w.conversations.Add(1)))
	cmd := w.Command(c.folder, testbed.Binary(w.t), "hook")
	cmd.Env = w.Env(append(variables, "CLAUDECODE=1", "CLAUDE_PID="+strconv.Itoa(c.Cmd.Process.Pid), "CLAUDE_CODE_SESSION_ID="+c.conversation, "CLAUDE_CODE_SESSION_ATTENDED=1")...)
	cmd.Stdin = strings.NewReader(c.event("SessionStart", args{"source": "startup"}))
	w.Run(cmd).Exits(0)
	return c
}

// inWindow opens a stand-in client that says it is in a new window of this tmux, and returns its pane too.
func (term terminal) inWindow(folder string) (*client, string) {
	pane := strings.TrimSpace(term.tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "echo the pane of "+folder+"; cat"))
	return term.w.openedWith(folder, "TMUX="+term.socket+",1,0", "TMUX_PANE="+pane), pane
}

func (term terminal) currentPane() string {
	return strings.TrimSpace(term.tmux("display-message", "-p", "#{pane_id}"))
}

func (c *client) ends(prompt, lastWords string) {
	c.hook("UserPromptSubmit", args{"prompt": prompt})
	c.hook("Stop", args{"last_assistant_message": lastWords})
}

func (c *client) runs(prompt, event, command string) {
	c.hook("UserPromptSubmit", args{"prompt": prompt})
	c.hook(event, args{"tool_name": "Bash", "tool_use_id": "call-1", "tool_input": args{"command": command}})
}

func TestTopAndPeersShowWhoNeedsTheUser(t *testing.T) {
	w := newWorld(t)
	w.git(w.repository("shop"), "worktree", "add", "-q", w.Root+"/checkout")
	w.repository("lib")
	term := w.terminal(w.Root, 80, "echo before; $B top")
	term.tmux("resize-window", "-x", "80", "-y", "24")
	term.shows("No sessions")
	shop, pane := term.inWindow("shop")
	w.opened("checkout", "").runs("Speed up the checkout page", "PreToolUse", "go test ./...")
	w.opened("lib", "").ends("Rework 認証\x1b[2J\nשלום עולם", "Login takes a context now.\n\nShall I keep the old one?")
	w.opened("docs", "").ends("Document the new login", "The guide is written.")
	term.shows("2 need you")
	shop.runs("Drop the old tables", "PermissionRequest", "make migrate")
	screen := ansi.Strip(term.shows("Needs you    waits at a dialog: Bash: make migrate"))
	t.Log("\n" + screen)
	inOrder(t, screen, "> shop", "! dialog", "lib", "! question", "Shall I keep the old one?", "docs", "! finished", "checkout", "busy", "Bash: go test", "q quit")

	listing := ansi.Strip(w.terminal(w.Root, 80, "$B peers").shows("exit 0"))
	t.Log("\n" + listing)
	inOrder(t, listing, "! finished: The guide", `認証\x1b[2J`, "! asks: Shall I keep", "/shop\n", "Drop the old", "! waits at a dialog: Bash: make migrate", "/checkout\n", "Bash: go test")
	piped := w.Bridge(w.Dir("checkout"), "peers", "--repo").Exits(0).Stdout
	inOrder(t, piped, "NAME", "ID", "STATE", "\nshop ", "blocked", "waits at a dialog: Bash: make migrate", "\ncheckout ", "Speed up")
	lacks(t, piped, "docs")
	equal(t, "one session's prompt", decode[struct{ LastPrompt string }](w.Bridge(w.Root, "peers", "shop", "--json")).LastPrompt, "Drop the old tables")
	lacks(t, w.opened("other", "").spawn("", "peers", "shop").Wait().Exits(0).Stdout, "tables", "migrate")

	term.tmux("resize-window", "-x", "200", "-y", "50")
	term.tmux("send-keys", "j")
	term.shows("SUMMARY")
	t.Log("\n" + ansi.Strip(term.shows("── lib")))
	term.tmux("send-keys", "k", "Enter")
	eventually(t, "the pane of shop", func() bool { return term.currentPane() == pane })
	term.tmux("last-window")
	term.tmux("send-keys", "q")
	equal(t, "the screen afterwards", term.shows("exit 0"), "before\nexit 0")
	contains(t, w.Bridge(w.Root, "top").Exits(2).Stderr, "bridge peers")
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := regexp.MustCompile(` +\n`).ReplaceAllString(text, "\n")
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
		rest = after
	}
}

func TestTopSendsAsksAndStops(t *testing.T) {
	w := newWorld(t)
	lib := w.shell("lib")
	term := w.terminal(w.Dir("desk"), 100, "NO_COLOR=1 $B top")
	term.shows("> lib")
	term.tmux("send-keys", "n", "hello", "Enter")
	equal(t, "the note", lib.listen().Content, "hello")
	term.tmux("send-keys", "a", "why?", "Enter")
	lib.run("reply", lib.listen().ID, "Because.").Exits(0)
	term.shows("lib answers: Because.")
	lacks(t, term.shows("lib → desk (response, delivered): Because."), "\x1b")
	term.tmux("send-keys", "x", "y")
	term.shows("No sessions")
	equal(t, "the sessions", len(w.peers()), 0)
}

func TestFocusGoesToThePaneOrSaysWhereItIs(t *testing.T) {
	w := newWorld(t)
	agents := w.terminal(w.Root, 80, "true")
	lib, libPane := agents.inWindow("lib")
	app, _ := agents.inWindow("app")
	contains(t, w.Bridge(w.Root, "focus").Exits(1).Stderr, "no session needs you")
	lib.ends("first", "Done.")
	app.ends("second", "Done.")
	contains(t, w.Bridge(w.Root, "focus").Exits(0).Stdout, "no terminal shows")
	equal(t, "the pane of the one that has waited longest", agents.currentPane(), libPane)

	// A terminal outside tmux attaches. Having been there, the user goes on to the next.
	outside := w.terminal(w.Root, 80, "unset TMUX TMUX_PANE; $B focus")
	outside.shows("the pane of lib")
	agents.tmux("new-session", "-d", "-s", "desk", "-c", w.Root, fmt.Sprintf("read go; '%s' focus; cat", testbed.Binary(t)))
	agents.tmux("switch-client", "-t", "desk:")
	agents.tmux("send-keys", "-t", "desk:", "Enter")
	outside.shows("the pane of app")
	agents.tmux("detach-client")
	outside.shows("exit 0")

	// So does top, and it comes back.
	outside = w.terminal(w.Root, 80, "unset TMUX TMUX_PANE; $B top")
	outside.shows("none needs you")
	outside.tmux("send-keys", "j", "Enter")
	outside.shows("the pane of lib")
	agents.tmux("detach-client")
	outside.shows("> lib")

	w.openedWith("job", "CLAUDE_JOB_DIR=/jobs/4f2a")
	contains(t, w.Bridge(w.Root, "focus", "job").Exits(0).Stdout, "claude attach 4f2a")
	contains(t, w.Bridge(w.Root, "focus", w.shell("ops").Name).Exits(0).Stdout, "no tmux pane", w.Dir("ops"))
	agents.tmux("kill-pane", "-t", libPane)
	contains(t, w.Bridge(w.Root, "focus", "lib").Exits(1).Stderr, "could not go to the pane of lib", w.Dir("lib"))
}

func TestOneLogHasEveryMessageOnce(t *testing.T) {
	w := newWorld(t)
	app, lib, ops := w.shell("app"), w.shell("lib"), w.shell("ops")
	question := app.post("lib", "What changed?")
	note := ops.send("app", "Deploying").ID
	follower := w.StartBridge(w.Root, "log", "--all", "--follow", "--json")
	eventually(t, "the earlier mail", func() bool { return strings.Contains(follower.Stdout.String(), note) })
	lib.run("reply", question, "Login did.").Exits(0)
	eventually(t, "the answer", func() bool { return strings.Contains(follower.Stdout.String(), "Login did.") })
	equal(t, "the followed messages", strings.Count(follower.Stdout.String(), "\n"), 3)

	page := ops.run("log", "--all").Exits(0).Stdout
	t.Log("\n" + page)
	inOrder(t, page, "query app → lib  answered", "What changed?", "response lib → app", "\n        Login did.", "ops → app", "Deploying")
	equal(t, "the log of a folder with no session", w.Bridge(w.Root, "log").Exits(0).Stdout, page)
	equal(t, "the mail of lib", len(decode[[]message](w.Bridge(w.Root, "log", "--peer", "lib", "--json"))), 2)
	equal(t, "the newest", toJSON(decode[[]struct{ Content string }](w.Bridge(w.Root, "log", "--all", "-n", "1", "--json"))), `[{"Content":"Login did."}]`)
	equal(t, "a state, from another session's folder", decode[message](w.Bridge(ops.Path, "status", question, "--json")).State, "answered")
	w.Bridge(ops.Path, "call", "mesh_log", "id="+question).Exits(1)
	w.Bridge(w.Root, "status", question, "--session", "ops").Exits(1)

	lib.run("stop").Exits(0)
	contains(t, w.Bridge(w.Root, "log", question).Exits(0).Stdout, "What changed?")
	contains(t, w.Bridge(w.Root, "audit").Exits(0).Stdout, "lib ("+lib.ID+")")
}
