package claudetty

import (
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/text"
)

// promptMark starts the client's input line.
const promptMark = "❯"

// Client is an interactive Claude Code on a terminal of its own.
type Client struct {
	// PID is the client's process.
	PID int

	bed     *testbed.Bed
	tmux    string
	socket  string
	process proc.ID
}

// Start runs the client in dir and waits for its input line. The permission
// mode is manual unless the flags give one. It is killed when the test ends.
func Start(bed *testbed.Bed, api *modelapi.Server, dir string, flags ...string) *Client {
	bed.T.Helper()
	c, pane := open(bed, api, dir, commandLine(bed, flags)...)
	return c.attach(pane)
}

// StartFromShell is Start under an interactive shell, so that Ctrl+Z and fg work.
func StartFromShell(bed *testbed.Bed, api *modelapi.Server, dir string, flags ...string) *Client {
	bed.T.Helper()
	c, shell := open(bed, api, dir, "bash", "--norc", "--noprofile", "-i")
	var words []string
	for _, word := range commandLine(bed, flags) {
		words = append(words, text.ShellWord(word))
	}
	c.Tmux("send-keys", "-l", "--", strings.Join(words, " ")+"\n")
	var pid int
	testbed.Eventually(bed.T, "the shell to start the client", func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(bed.Run(bed.Command(dir, "pgrep", "-P", strconv.Itoa(shell))).Stdout))
		return pid != 0
	})
	return c.attach(pid)
}

func commandLine(bed *testbed.Bed, flags []string) []string {
	bed.T.Helper()
	if !slices.Contains(flags, "--permission-mode") {
		flags = append([]string{"--permission-mode", "manual"}, flags...)
	}
	return append([]string{testbed.Program(bed.T, "claude")}, flags...)
}

// open runs a program on a new terminal, and returns its pid.
func open(bed *testbed.Bed, api *modelapi.Server, dir string, program ...string) (*Client, int) {
	bed.T.Helper()
	Prepare(bed, api, dir)
	return openTerminal(bed, dir, program...)
}

func openTerminal(bed *testbed.Bed, dir string, program ...string) (*Client, int) {
	t := bed.T
	t.Helper()
	c := &Client{bed: bed, tmux: testbed.Program(t, "tmux"), socket: filepath.Join(bed.Root, "tmux-"+rand.Text()[:6])}
	// The pane stays after an exit, so that a failed test can show its last screen.
	settings := bed.Write(c.socket+".conf", "set -g remain-on-exit on\nset -g status off\nset -s escape-time 0\n")
	start := []string{"-u", "-f", settings, "new-session", "-d", "-P", "-F", "#{pane_pid}", "-x", "150", "-y", "45", "-c", dir}
	pid, err := strconv.Atoi(strings.TrimSpace(c.Tmux(append(start, program...)...)))
	testbed.Must(t, err)
	t.Cleanup(c.cleanUp)
	return c, pid
}

func (c *Client) attach(pid int) *Client {
	c.bed.T.Helper()
	c.PID = pid
	c.process, _ = proc.Find(pid)
	c.WaitFor(promptMark)
	return c
}

// Type enters one line and submits it.
func (c *Client) Type(line string) {
	c.bed.T.Helper()
	c.Draft(line)
	c.PressUntil("Enter", "the line to be submitted", func(screen string) bool { return !drafted(screen, line) })
}

// Approve waits for a permission dialog, takes its first choice, and waits for it to close.
func (c *Client) Approve() {
	c.bed.T.Helper()
	const firstChoice = promptMark + " 1. Yes"
	c.WaitFor(firstChoice)
	c.PressUntil("Enter", "the dialog to close", func(screen string) bool { return !strings.Contains(screen, firstChoice) })
}

// PressUntil presses a key, again if need be: the client drops one that comes
// right after a paste, or just as a dialog or a view opens.
func (c *Client) PressUntil(key, what string, done func(screen string) bool) {
	c.bed.T.Helper()
	var nextTry time.Time
	c.WaitUntil(what, func(screen string) bool {
		if done(screen) || c.Ended() {
			return true
		}
		if time.Now().After(nextTry) {
			c.Press(key)
			nextTry = time.Now().Add(time.Second)
		}
		return false
	})
}

// Draft enters text without submitting it, and waits until the input box shows it.
func (c *Client) Draft(text string) {
	c.bed.T.Helper()
	// tmux takes a final semicolon for the end of its own command.
	keys := text
	if rest, ok := strings.CutSuffix(text, ";"); ok {
		keys = rest + `\;`
	}
	c.Tmux("send-keys", "-l", "--", keys)
	c.WaitUntil("the typed text", func(screen string) bool { return drafted(screen, text) })
}

// ClearInput empties the input box, in which the client puts back a prompt that was interrupted or refused.
func (c *Client) ClearInput() {
	c.bed.T.Helper()
	c.PressUntil("C-u", "an empty input box", func(screen string) bool {
		input, isInput := inputOf(screen)
		return isInput && (input == "" || strings.HasPrefix(input, `Try"`))
	})
}

// Press sends keys by their tmux names, such as Enter, Escape, Down or C-c.
func (c *Client) Press(keys ...string) {
	c.bed.T.Helper()
	c.Tmux(append([]string{"send-keys"}, keys...)...)
}

// Screen returns what the terminal shows now.
func (c *Client) Screen() string {
	c.bed.T.Helper()
	return c.Tmux("capture-pane", "-p", "-J")
}

// WaitFor waits until the screen shows text, and returns the screen.
func (c *Client) WaitFor(text string) string {
	c.bed.T.Helper()
	return c.WaitUntil(strconv.Quote(text), func(screen string) bool { return strings.Contains(screen, text) })
}

// WaitUntil waits for a screen that holds accepts, and returns it.
func (c *Client) WaitUntil(what string, holds func(screen string) bool) (screen string) {
	c.bed.T.Helper()
	testbed.Eventually(c.bed.T, what+" on the screen", func() bool {
		ended := c.Ended()
		screen = c.Screen()
		if holds(screen) {
			return true
		}
		if ended {
			c.bed.T.Fatalf("the client ended while the test waited for %s", what)
		}
		return false
	})
	return screen
}

// Exit types /exit, and waits for the client to end.
func (c *Client) Exit() {
	c.bed.T.Helper()
	c.Type("/exit")
	c.waitForEnd()
}

// CloseTerminal hangs up on the client, as closing its window does, and waits for it to end.
func (c *Client) CloseTerminal() {
	c.bed.T.Helper()
	c.Tmux("kill-server")
	c.waitForEnd()
}

// Kill ends the client as kill -9 does, and waits for that.
func (c *Client) Kill() {
	c.bed.T.Helper()
	if !c.Ended() {
		_ = syscall.Kill(c.PID, syscall.SIGKILL)
	}
	c.waitForEnd()
}

// Ended reports whether the client's process has ended.
func (c *Client) Ended() bool { return c.process.Life() != proc.Running }

func (c *Client) waitForEnd() {
	c.bed.T.Helper()
	testbed.Eventually(c.bed.T, "the client to end", c.Ended)
}

func (c *Client) cleanUp() {
	if c.bed.T.Failed() {
		if screen, err := c.command("capture-pane", "-p", "-J").Output(); err == nil {
			c.bed.T.Logf("the last screen of client %d:\n%s", c.PID, strings.TrimSpace(string(screen)))
		}
	}
	c.Kill()
	_ = c.command("kill-server").Run() // the test may have closed the terminal
}

func (c *Client) command(args ...string) *exec.Cmd {
	cmd := exec.Command(c.tmux, append([]string{"-S", c.socket}, args...)...)
	cmd.Dir, cmd.Env = c.bed.Root, c.bed.Env()
	return cmd
}

// Tmux runs a command on the client's tmux server.
func (c *Client) Tmux(args ...string) string {
	c.bed.T.Helper()
	out, err := c.command(args...).CombinedOutput()
	if err != nil {
		c.bed.T.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// drafted reports whether the input box holds text.
func drafted(screen, text string) bool {
	input, isInput := inputOf(screen)
	return isInput && (strings.Contains(input, squeeze(text)) || strings.Contains(input, "[Pastedtext"))
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// inputOf reads the input box, which lies between the screen's last two rules. It wraps long lines, so spaces are dropped.
func inputOf(screen string) (input string, isInput bool) {
	var box, below []string
	for line := range strings.Lines(screen) {
		if strings.HasPrefix(line, "──") {
			box, below = below, nil
		} else {
			below = append(below, line)
		}
	}
	return strings.CutPrefix(squeeze(strings.Join(box, "")), promptMark)
}
