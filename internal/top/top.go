// Package top is the interactive view of all sessions.
package top

import (
	"context"
	"io"
	"os/exec"

	tea "charm.land/bubbletea/v2"

	"session-bridge/internal/mesh"
)

// Actions carry out the keys. Each may block, and returns words for the user, which are shown unless it fails.
type Actions interface {
	// Permit fails if the settings deny a tool, and so what it would show.
	Permit(ctx context.Context, tool string) error
	// Focus may also return a command that must have the terminal for a while.
	Focus(ctx context.Context, view mesh.View) (string, *exec.Cmd, error)
	Note(ctx context.Context, view mesh.View, words string) (string, error)
	Ask(ctx context.Context, view mesh.View, words string) (string, error)
	Stop(ctx context.Context, view mesh.View) (string, error)
}

// Options describe the terminal.
type Options struct {
	Input  io.Reader
	Output io.Writer
	Colour bool
	// Home is the folder that paths show as ~.
	Home string
}

// mailShown is how many of a session's latest messages its detail has.
const mailShown = 20

// Run shows the view until the user quits or ctx ends, and leaves the terminal as it found it.
func Run(ctx context.Context, m *mesh.Mesh, actions Actions, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	view := &model{ctx: ctx, actions: actions, Options: options, describe: func(id string) detail { return describe(ctx, m, actions, id) }}
	program := tea.NewProgram(view, tea.WithInput(options.Input), tea.WithOutput(options.Output), tea.WithoutSignalHandler(), tea.WithFPS(120))
	var denied error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer program.Quit()
		for range Changes(ctx, m) {
			// The settings may change while this runs.
			if err := actions.Permit(ctx, "mesh_peers"); err != nil && ctx.Err() == nil {
				denied = err
				return
			}
			program.Send(listed(m.Peers(ctx, false)))
		}
	}()
	_, err := program.Run()
	cancel()
	if <-ended; err != nil {
		return err
	}
	return denied
}

// detail is what the lower pane shows of one session. Its view is empty if the session has gone.
type detail struct {
	view mesh.View
	mail []mesh.Record
}

func describe(ctx context.Context, m *mesh.Mesh, actions Actions, id string) (described detail) {
	session, err := m.Registry.Get(id)
	if err != nil {
		return described
	}
	described.view = m.ViewInDetail(ctx, session)
	if actions.Permit(ctx, "mesh_log") == nil {
		reader := m.AllMail(mesh.LogFilter{Last: mailShown})
		reader.Only = id
		described.mail, _ = reader.Next(ctx) // Only a filter by peer can fail.
	}
	return described
}
