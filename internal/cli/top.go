package cli

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/mesh"
	"session-bridge/internal/tool"
	meshtools "session-bridge/internal/tools/mesh"
	"session-bridge/internal/top"
)

func topCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "top",
		GroupID: groupLook,
		Short:   "Watch all sessions, with those that need you first",
		Long: `Watch all sessions, with those that need you first.
  ↑ ↓ j k  choose a session      n  send it a note      /  filter the list
  Enter    go to its tmux pane   a  ask it a question   x  stop it
  Tab      read its detail       q  quit`,
		Example: "  bridge top",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := s.openForPerson()
			if err != nil {
				return err
			} else if err := a.Runner().Permit(cmd.Context(), "mesh_peers"); err != nil {
				return err
			}
			screen := s.screen(s.stdout)
			if s.json || !screen.terminal || !s.screen(s.stdin).terminal || s.getenv("TERM") == "dumb" {
				return fault.New(fault.Usage, "top needs a terminal, and prints no JSON").WithHint("Use `bridge peers`, which takes --json and --watch.")
			}
			// A warning would be written across the view. `peers` and `doctor` give the same ones.
			a.Warn, a.Mesh().Warn = func(string) {}, func(string) {}
			return top.Run(cmd.Context(), a.Mesh(), topActions{s}, top.Options{Input: s.stdin, Output: s.stdout, Colour: screen.styled, Home: s.getenv("HOME")})
		},
	}
}

// topActions does what the keys of `top` stand for, as the commands of the same names would in this folder.
type topActions struct{ *shell }

func (t topActions) Permit(ctx context.Context, name string) error {
	return t.app.Runner().Permit(ctx, name)
}

func (t topActions) Focus(ctx context.Context, view mesh.View) (string, *exec.Cmd, error) {
	result, err := focus(ctx, t.app.Mesh(), view, true)
	return result.words, result.attach, err
}

func (t topActions) Note(ctx context.Context, view mesh.View, words string) (string, error) {
	_, err := t.call(ctx, "mesh_send", meshtools.SendInput{Peer: view.SessionID, Text: words})
	return "Sent the note to " + view.Name + ".", err
}

func (t topActions) Ask(ctx context.Context, view mesh.View, words string) (string, error) {
	output, err := t.call(ctx, "mesh_ask", meshtools.AskInput{Peer: view.SessionID, Text: words, TimeoutSeconds: time.Hour.Seconds()})
	if err != nil {
		return "", err
	}
	exchange := output.Result.(meshtools.Exchanged)
	if exchange.Answer == nil {
		// A question for this folder's own session has ended the wait, and stays for that session's reader.
		output.ReportHandover(tool.Withheld)
		return fmt.Sprintf("The question stands. The answer will show in the mail of %s.", view.Name), nil
	}
	output.ReportHandover(tool.Handed)
	return view.Name + " answers: " + exchange.Answer.Content, nil
}

func (t topActions) Stop(ctx context.Context, view mesh.View) (string, error) {
	options := t.app.Options
	options.Session = view.SessionID
	asPeer, err := app.New(options)
	if err != nil {
		return "", err
	}
	defer asPeer.Close()
	_, err = asPeer.Runner().RunCommand(ctx, "mesh_stop", struct{}{}, nil)
	return "Stopped " + view.Name + ".", err
}
