package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
	meshtools "session-bridge/internal/tools/mesh"
)

func (s *shell) listenCommand() *cobra.Command {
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
				return s.keepListening(cmd.Context(), in, script)
			}
			clear := s.showProgress()
			output, err := s.call(cmd.Context(), "mesh_listen", in)
			if clear(); err != nil {
				return err
			}
			return s.printHeard(output)
		},
	}
	cmd.Flags().Var(&timeout, "timeout", "exit 3 after this long without a message: 90, 90s or 2m; 0 is no limit")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "stay, and print every message")
	cmd.Flags().StringVar(&script, "exec", "", "stay, and answer each question with the output of `CMD`")
	return cmd
}

func (s *shell) printHeard(output *tool.Output) error {
	message := output.Result.(meshtools.Heard).Message
	if s.json {
		return s.handOver(output, jsonLine(message))
	}
	return s.handOver(output, s.verbatim(mesh.ForScript(message)))
}

func (s *shell) keepListening(ctx context.Context, in meshtools.ListenInput, script string) error {
	a, err := s.openAs(app.Options{Role: app.Listener})
	if err != nil {
		return err
	}
	me, err := a.Mesh().Join(ctx)
	if err != nil {
		return err
	}
	// Another session may start in this folder meanwhile, and this one must not start again after a stop.
	a.Mesh().ActAs(me.ID)
	if err := a.Reside(ctx); err != nil {
		return err
	}
	stop, err := me.Listening()
	if err != nil {
		return err
	}
	defer func() { stop() }()
	if s.screen(s.stderr).terminal {
		fmt.Fprintf(s.stderr, "Listening as %s. Ctrl+C stops.\n", me.Label())
	}
	answers := &answerer{script: script, stderr: s.stderr}
	defer answers.group.End()
	for {
		output, err := s.call(ctx, "mesh_listen", in)
		if err == nil && script != "" && output.Result.(meshtools.Heard).Type == mailbox.Query {
			// While the script runs nobody listens, so an ask of its own must get incoming questions.
			stop()
			err = s.answerWith(ctx, answers, output, func() {
				if again, err := me.Listening(); err == nil {
					stop = again
				}
			})
		} else if err == nil {
			err = s.printHeard(output)
		}
		if ctx.Err() != nil {
			return nil
		} else if fault.Is(err, fault.NotStarted) {
			fmt.Fprintf(s.stderr, "%s has stopped.\n", me.Label())
			return nil
		} else if err != nil {
			return err
		}
	}
}

// answerWith answers the question in output with what the script prints. It calls ran once that has ended.
func (s *shell) answerWith(ctx context.Context, script *answerer, output *tool.Output, ran func()) error {
	question := output.Result.(meshtools.Heard).Message
	// If this process dies from here on, the question comes again.
	output.Settle(tool.Handed)
	answer, failure, stderr := script.run(ctx, question)
	if ran(); ctx.Err() != nil {
		output.Settle(tool.Doubtful)
		return nil
	}
	var err error
	if failure == "" {
		_, err = s.call(ctx, "mesh_reply", meshtools.ReplyInput{ID: question.ID, Text: answer})
	} else if me, selfErr := s.app.Mesh().Self(ctx); selfErr != nil {
		return selfErr
	} else {
		_, err = me.ReplyFailed(ctx, question.ID, failure, stderr)
	}
	outcome := cmp.Or(failure, "answered")
	if fault.Is(err, fault.PeerAway) {
		outcome = "not answered, as " + err.Error()
	} else if err != nil {
		output.Settle(tool.Doubtful)
		return err
	}
	fmt.Fprintf(s.stderr, "%s asked %q: %s\n", text.Line(question.Sender()), text.Excerpt(question.Content, 60), outcome)
	if s.json {
		return s.print(question, "")
	}
	return nil
}
