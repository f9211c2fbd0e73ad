// Package tmux opens windows, and takes the user to a pane.
package tmux

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// commandLimit bounds the wait for a server that has hung.
const commandLimit = 5 * time.Second

// Pane is one pane of one server.
type Pane struct {
	// Socket is the server's, and ID is such as %3.
	Socket, ID string
}

// Select makes the pane the current one of its window and its session.
func (p Pane) Select(ctx context.Context) error {
	number, marked := strings.CutPrefix(p.ID, "%")
	if _, err := strconv.ParseUint(number, 10, 32); !marked || err != nil {
		return errors.New("that is no pane's id")
	}
	_, err := p.run(ctx, "select-window", "-t", p.ID, ";", "select-pane", "-t", p.ID)
	return err
}

// Switch shows the pane in the caller's client, or else in the one that was used last. It reports whether there is one.
func (p Pane) Switch(ctx context.Context) (bool, error) {
	if clients, err := p.run(ctx, "list-clients"); err != nil || clients == "" {
		return false, err
	}
	_, err := p.run(ctx, "switch-client", "-t", p.ID)
	return err == nil, err
}

// Attach returns the command that shows the pane in this terminal, until the user detaches.
func (p Pane) Attach(ctx context.Context) *exec.Cmd {
	return p.command(ctx, os.Environ(), "attach-session", "-t", p.ID)
}

// SameServer reports whether this process runs in a pane of the same server.
func (p Pane) SameServer() bool {
	socket, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	return socket == p.Socket
}

func (p Pane) command(ctx context.Context, environ []string, words ...string) *exec.Cmd {
	if p.Socket != "" {
		words = append([]string{"-S", p.Socket}, words...)
	}
	cmd := exec.CommandContext(ctx, "tmux", words...)
	cmd.Env = environ
	if !p.SameServer() {
		// Another server's pane would be mistaken for one of this one's.
		cmd.Env = slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
			return strings.HasPrefix(variable, "TMUX=") || strings.HasPrefix(variable, "TMUX_PANE=")
		})
	}
	return cmd
}

func (p Pane) run(ctx context.Context, words ...string) (string, error) {
	return p.runWith(ctx, os.Environ(), "", words...)
}

func (p Pane) runWith(ctx context.Context, environ []string, stdin string, words ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	cmd := p.command(ctx, environ, words...)
	// The client hands its output to the server, which may hold it open.
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(stdin), time.Second
	out, err := cmd.CombinedOutput()
	said := strings.TrimSpace(string(out))
	if err != nil {
		return "", errors.New(cmp.Or(said, err.Error()))
	}
	return said, nil
}
