package cli

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/fault"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/tmux"
	meshtools "session-bridge/internal/tools/mesh"
)

func focusCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "focus [PEER]",
		GroupID: groupLook,
		Short:   "Go to a session's tmux pane",
		Long: `Go to a session's tmux pane, or without PEER to that of the one that has needed you longest.
Outside tmux it attaches this terminal. For a session with no pane, it says where that is.`,
		Example:           "  bridge focus\n  bridge focus library",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstArgument(s.completePeer),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := s.openForPerson()
			if err != nil {
				return err
			}
			views, err := callAs[meshtools.Peers](cmd.Context(), s, "mesh_peers", meshtools.PeersInput{Peer: strings.Join(args, "")})
			if err != nil {
				return err
			}
			if strings.Join(args, "") == "" {
				// Only this host's panes can be gone to.
				if views = slices.DeleteFunc(views, func(view mesh.View) bool { return !view.NeedsUser || view.Host != "" }); len(views) == 0 {
					return fault.New(fault.NotFound, "no session needs you").WithHint("Name the one to go to; `bridge peers` lists them.")
				}
			}
			longest := slices.MinFunc(views, func(a, b mesh.View) int { return a.Since.Compare(b.Since) })
			result, err := focus(cmd.Context(), a.Mesh(), longest, !s.json && s.screen(s.stdin).terminal && s.screen(s.stdout).terminal)
			if err != nil {
				return err
			} else if result.attach == nil {
				return s.print(result, result.words)
			}
			result.attach.Stdin, result.attach.Stdout, result.attach.Stderr = s.stdin, s.stdout, s.stderr
			if err := result.attach.Run(); err != nil {
				return fault.New(fault.Failed, "tmux could not attach this terminal: %w", err).WithHint("%s", whereIs(longest))
			}
			return nil
		},
	}
}

// focused is the result of `focus`.
type focused struct {
	mesh.View
	// Focused says that the session's pane is now the current one.
	Focused bool `json:"focused"`
	// Attach is the command that opens a session which has no terminal, or "".
	Attach string `json:"attach"`

	words string
	// attach, if set, has yet to be run on the caller's terminal.
	attach *exec.Cmd
}

// focus goes to a session's pane as far as it can without the caller's terminal.
func focus(ctx context.Context, m *mesh.Mesh, view mesh.View, mayAttach bool) (focused, error) {
	view.Detail = nil
	result := focused{View: view, Attach: view.Terminal.Attach, words: whereIs(view)}
	if view.Pane == "" {
		return result, nil
	}
	pane := tmux.Pane{Socket: view.Terminal.Socket, ID: view.Pane}
	shown, err := pane.SameServer(), pane.Select(ctx)
	if err == nil && mayAttach && !pane.SameServer() {
		result.attach, shown = pane.Attach(ctx), true
	} else if err == nil {
		var switched bool
		switched, err = pane.Switch(ctx)
		shown = shown || switched
	}
	if err != nil {
		return result, fault.New(fault.Failed, "tmux could not go to the pane of %s: %w", view.Name, err).WithHint("%s", whereIs(view))
	}
	if result.Focused = true; !shown {
		result.words = fmt.Sprintf("The pane of %s is selected, but no terminal shows its tmux. Run `bridge focus %[1]s` in one.", view.Name)
		return result, nil
	}
	result.words = fmt.Sprintf("Went to %s, in pane %s.", view.Name, view.Pane)
	if session, err := m.Registry.Get(view.SessionID); err == nil {
		m.MarkSeen(session)
	}
	return result, nil
}

// whereIs tells a person how to get to a session by hand.
func whereIs(view mesh.View) string {
	switch {
	case view.Host != "":
		return fmt.Sprintf("%s runs on the host %s. Run `bridge focus` there.", view.Name, view.Host)
	case view.Pane != "":
		return fmt.Sprintf("%s works in %s, in pane %s of the tmux server at %s.", view.Name, view.ProjectPath, view.Pane, view.Terminal.Socket)
	case view.State == peers.Away:
		return fmt.Sprintf("%s is away. Start it again in %s.", view.Name, view.ProjectPath)
	case view.Terminal.Attach != "":
		return fmt.Sprintf("%s runs in the background. Open it with: %s", view.Name, view.Terminal.Attach)
	case view.Editor != "":
		return fmt.Sprintf("%s has no tmux pane. Look in %s, or a terminal, at %s.", view.Name, view.Editor, view.ProjectPath)
	}
	return fmt.Sprintf("%s has no tmux pane. Look for its terminal at %s.", view.Name, view.ProjectPath)
}
