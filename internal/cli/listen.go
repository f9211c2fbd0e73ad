package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/responder"
	"session-bridge/internal/tool"
	meshtools "session-bridge/internal/tools/mesh"
)

func listenCommand(s *shell) *cobra.Command {
	var timeout duration
	var follow bool
	var script string
	cmd := &cobra.Command{
		Use:     "listen",
		GroupID: groupTalk,
		Short:   "Wait for a message, and print it",
		Long: `Wait for a message, and print the oldest: headers, a line of ---, then BYTES bytes of text.
With --exec, sh runs CMD for each question, with the question on stdin and BRIDGE_MESSAGE_ID,
BRIDGE_FROM_ID and BRIDGE_FROM_NAME set. Its stdout is the answer; if it fails, so does the ask.`,
		Example: `  bridge listen --timeout 5m
  bridge listen --follow --json
  bridge listen --exec 'git log --oneline -5'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("exec") && script == "" {
				return usageError(cmd, "--exec is empty")
			}
			in := meshtools.ListenInput{TimeoutSeconds: timeout.seconds()}
			if follow || script != "" {
				return keepListening(cmd.Context(), s, in, script)
			}
			clear := s.showProgress()
			output, err := s.call(cmd.Context(), "mesh_listen", in)
			if clear(); err != nil {
				return err
			}
			return printHeard(s, output)
		},
	}
	cmd.Flags().Var(&timeout, "timeout", "exit 3 after this long without a message: 90, 90s or 2m; 0 is no limit")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "stay, and print every message")
	cmd.Flags().StringVar(&script, "exec", "", "stay, and answer each question with the output of `CMD`")
	return cmd
}

func printHeard(s *shell, output *tool.Output) error {
	message := output.Result.(meshtools.Heard).Message
	if s.json {
		return s.handOver(output, jsonLine(message))
	}
	return s.handOver(output, s.verbatim(mesh.ForScript(message)))
}

func keepListening(ctx context.Context, s *shell, in meshtools.ListenInput, script string) error {
	if _, err := s.openAs(app.Options{Role: app.Listener}); err != nil {
		return err
	}
	a, err := s.openFor(ctx, "mesh_listen")
	if err != nil {
		return err
	}
	return responder.Run(ctx, a, responder.Options{
		Listen: in, Script: script, Log: s.stderr,
		Print:    func(output *tool.Output) error { return printHeard(s, output) },
		Answered: func(question *mailbox.Message) error { return s.print(question, "") },
		Started: func(label string) {
			if s.screen(s.stderr).terminal {
				fmt.Fprintf(s.stderr, "Listening as %s. Ctrl+C stops.\n", label)
			}
		},
	})
}
