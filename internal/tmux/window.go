package tmux

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"session-bridge/internal/text"
)

// Window is a program to run in a new window.
type Window struct {
	// Beside is a pane of the session that gets the window. Without a socket, the window gets a session of its own on the default server.
	Beside       Pane
	Name, Folder string
	Argv         []string
	// Environ is laid over the server's. A server that has to be started gets no other, since it keeps that for every later window.
	Environ []string
}

// Installed reports whether there is a tmux to run.
func Installed() bool {
	_, err := exec.LookPath("tmux")
	return err == nil
}

// ExitNotice starts the line that a window shows after its program has failed. It stays open until Enter is pressed.
const ExitNotice = "The program has ended with status"

// ownVariables describe the terminal or the shell of whoever opens a window, and would be wrong in it.
var ownVariables = strings.Fields("TMUX TMUX_PANE TERM TERM_PROGRAM TERM_PROGRAM_VERSION COLUMNS LINES PWD OLDPWD SHLVL _")

// Open starts the window without showing it, and returns its pane.
func (w Window) Open(ctx context.Context) (Pane, error) {
	// tmux expands formats in a name and a folder, and a format can run a command.
	literal := func(s string) string { return strings.ReplaceAll(s, "#", "##") }
	words := []string{"new-session"}
	if w.Beside.Socket != "" {
		words = []string{"new-window"}
		if session, err := w.Beside.run(ctx, "display-message", "-p", "-t", w.Beside.ID, "#{session_id}"); err == nil && session != "" {
			words = append(words, "-t", session+":")
		}
	}
	words = append(words, "-d", "-P", "-F", "#{pane_id} #{socket_path}", "-n", literal(w.Name), "-c", literal(w.Folder))
	for _, variable := range w.Environ {
		if name, _, _ := strings.Cut(variable, "="); name != "" && !slices.Contains(ownVariables, name) {
			words = append(words, "-e", variable)
		}
	}
	// tmux gives the window its own client's PATH, whatever -e says, so the client runs with Environ too.
	words = slices.Concat(words, []string{"--", "/bin/sh", "-c", `"$@" || { echo "` + ExitNotice + ` $?."; read -r line; }`, "sh"}, w.Argv)
	for i, word := range words {
		words[i] = quoted(word)
	}
	// The environment may hold keys, so it goes through stdin, where no other user's ps sees it.
	said, err := w.Beside.runWith(ctx, w.Environ, strings.Join(words, " ")+"\n", "start-server", ";", "source-file", "-")
	id, socket, found := strings.Cut(said, " ")
	if err == nil && (!found || !strings.HasPrefix(id, "%")) {
		err = fmt.Errorf("tmux said %q", text.Excerpt(said, 200))
	}
	return Pane{Socket: socket, ID: id}, err
}

// quoted is one word for tmux's parser, which drops the indents and comments of lines within quotes.
func quoted(word string) string { return strings.ReplaceAll(text.ShellWord(word), "\n", `'"\n"'`) }

// Screen returns the pane's text. It fails once the pane has closed.
func (p Pane) Screen(ctx context.Context) (string, error) {
	return p.run(ctx, "capture-pane", "-p", "-J", "-t", p.ID)
}

// Kill closes the pane, and hangs up on its program.
func (p Pane) Kill(ctx context.Context) error {
	_, err := p.run(ctx, "kill-pane", "-t", p.ID)
	return err
}
