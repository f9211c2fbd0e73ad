package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
	"session-bridge/internal/tools/claude"
	meshtools "session-bridge/internal/tools/mesh"
)

const (
	unlessBlockedUsage = "exit 1 once the peer has waited 10 s for its user; the question stands"
	exitCodes          = "Exit codes: 3 timed out, 4 the peer is away or has stopped, 5 a question came in (and is printed)."
	// exitIncoming is the exit code of a wait that a question has ended.
	exitIncoming = 5
)

func askCommand(s *shell) *cobra.Command {
	var peers, attach []string
	var fork, list, all bool
	var forked claude.ConsultInput
	var unlessBlocked bool
	timeout := duration(90 * time.Second)
	cmd := &cobra.Command{
		Use:     "ask TEXT|-",
		GroupID: groupTalk,
		Short:   "Ask a peer, and print its answer",
		Long: "Ask a peer, and print its answer. Without --to, it asks the only connected peer, else the only other session.\n" +
			"Several peers are asked side by side, and it exits 0 only if all have answered.\n" + exitCodes,
		Example: `  bridge ask "What changed in the auth API?"
  git diff | bridge ask --to library --timeout 5m "Does this break you?" -
  bridge ask --to web --to mobile "Do you still call /v1/login?"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if list {
				return cobra.NoArgs(cmd, args)
			}
			return takesText(0)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			peer, several := strings.Join(peers, ""), all || len(peers) > 1
			switch {
			case slices.Contains(peers, ""):
				return usageError(cmd, "--to is empty")
			case all && len(peers) > 0:
				return usageError(cmd, "give either --to PEER or --all")
			case fork && (several || len(attach) > 0):
				return usageError(cmd, "--fork asks one peer, and takes no attachments")
			}
			if forked.Peer = peer; !fork && (list || forked.Conversation != "") {
				return usageError(cmd, "--list and --conversation go with --fork")
			} else if list {
				return listConversations(cmd.Context(), s, peer)
			}
			content, err := s.messageText(cmd.Context(), args)
			if err != nil {
				return err
			}
			if fork {
				// A fork is a job, and by default has a job's time.
				if forked.Prompt = content; cmd.Flags().Changed("timeout") {
					forked.TimeoutSeconds = forkSeconds(time.Duration(timeout))
				}
				return askFork(cmd.Context(), s, forked)
			}
			in := map[string]any{"text": content, "timeoutSeconds": timeout.seconds(), "unlessBlocked": unlessBlocked}
			switch {
			case all:
				in["all"] = true
			case several:
				in["peers"] = peers
			default:
				in["peer"] = peer
			}
			if len(attach) > 0 {
				in["attach"] = attach
			}
			return awaitAnswer(meshtools.WithAnyFile(cmd.Context()), s, "mesh_ask", in)
		},
	}
	cmd.Flags().StringArrayVar(&peers, "to", nil, "the `PEER` to ask, by name or id; repeat it to ask several")
	_ = cmd.RegisterFlagCompletionFunc("to", s.completePeer)
	cmd.Flags().BoolVar(&all, "all", false, "ask the connected peers, else every other session of this repository")
	attachFlag(cmd, &attach)
	cmd.Flags().Var(&timeout, "timeout", "how long to wait: 90, 90s or 2m; 0 is no limit. A fork gets 30m by default, and 2h at most")
	cmd.Flags().BoolVar(&unlessBlocked, "unless-blocked", false, unlessBlockedUsage)
	cmd.Flags().BoolVar(&fork, "fork", false, "answer from a read-only copy of the peer's conversation, without disturbing it (spends tokens)")
	cmd.Flags().BoolVar(&list, "list", false, "with --fork, only list the peer's conversations")
	cmd.Flags().StringVar(&forked.Conversation, "conversation", "", "with --fork, the `ID` of an earlier conversation, or its start")
	return cmd
}

func waitCommand(s *shell) *cobra.Command {
	var unlessBlocked bool
	timeout := duration(90 * time.Second)
	cmd := &cobra.Command{
		Use:               "wait MSG",
		GroupID:           groupTalk,
		Short:             "Go on waiting for an answer",
		Long:              "Go on waiting for the answer to a question. It returns at once if that has come.\n" + exitCodes,
		Example:           "  bridge wait msg-019b54a1c2d37e40a1b2c3d4e5f60718 --timeout 10m",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeMessage(func(r mesh.Record) bool { return r.Outgoing && r.Type == mailbox.Query }),
		RunE: func(cmd *cobra.Command, args []string) error {
			return awaitAnswer(cmd.Context(), s, "mesh_wait", map[string]any{"id": args[0], "timeoutSeconds": timeout.seconds(), "unlessBlocked": unlessBlocked})
		},
	}
	cmd.Flags().Var(&timeout, "timeout", "how long to wait: 90, 90s or 2m; 0 is no limit")
	cmd.Flags().BoolVar(&unlessBlocked, "unless-blocked", false, unlessBlockedUsage)
	return cmd
}

func awaitAnswer(ctx context.Context, s *shell, name string, arguments map[string]any) error {
	clear := s.showProgress()
	output, err := s.call(ctx, name, arguments)
	clear()
	if err != nil {
		return err
	}
	exchange := output.Result.(meshtools.Exchanged)
	if exchange.Poll != nil {
		return printPoll(s, output, exchange.Poll)
	} else if answer := exchange.Answer; answer != nil {
		if s.json {
			return s.handOver(output, jsonLine(answer))
		}
		if answer.Metadata.FreshContext {
			fmt.Fprintf(s.stderr, "bridge: %s says: %s\n", text.Line(answer.Sender()), mesh.FreshContextNotice)
		}
		for _, attachment := range answer.Attachments {
			fmt.Fprintln(s.stderr, "bridge: attached:", text.Line(attachment.Path))
		}
		return s.handOver(output, s.verbatim(answer.Content))
	}
	incoming := exchange.Incoming
	failure := fault.New(mesh.Interrupted, "a question came in from %s while waiting", text.Line(incoming.Sender())).
		WithHint("Answer it with `bridge reply %s TEXT`. Yours stands: `bridge wait %s` goes on waiting.", incoming.ID, exchange.Question.ID).
		With("messageId", exchange.Question.ID).With("incoming", incoming)
	shown := s.verbatim(mesh.ForScript(incoming.Message))
	if s.json {
		shown = jsonLine(errorJSON(failure))
	}
	if err := s.handOver(output, shown); err != nil {
		return err
	}
	s.explain(failure)
	return exitStatus(exitIncoming)
}

// printPoll gives each peer a heading. Its words are indented, so that they can't pass for another's heading.
func printPoll(s *shell, output *tool.Output, poll *mesh.Poll) error {
	screen := s.screen(s.stdout)
	var page strings.Builder
	for _, response := range poll.Responses {
		heading, body := screen.paint(strong, response.Peer.Name+":"), ""
		if answer := response.Answer; answer != nil {
			body = strings.TrimRight(answer.Content, "\r\n")
			for _, attachment := range answer.Attachments {
				body += "\nAttached: " + attachment.Path
			}
		} else {
			heading, body = heading+" "+screen.paint(bad, string(response.Err.Code)), strings.TrimSpace(response.Err.Message+"\n"+response.Err.Hint)
		}
		fmt.Fprintf(&page, "%s\n  %s\n", heading, strings.ReplaceAll(text.Printable(body), "\n", "\n  "))
	}
	shown := []byte(page.String())
	if s.json {
		shown = jsonLine(output.Result)
	} else if poll.Incoming != nil {
		shown = append(shown, s.verbatim(mesh.ForScript(poll.Incoming.Message))...)
	}
	if err := s.handOver(output, shown); err != nil {
		return err
	}
	if poll.Incoming != nil {
		s.explain(fault.New(mesh.Interrupted, "a question came in while waiting").WithHint("Answer it with `bridge reply %s TEXT`.", poll.Incoming.ID))
		return exitStatus(exitIncoming)
	}
	// The first peer without an answer decides the exit code.
	for _, response := range poll.Responses {
		if response.Err != nil {
			fmt.Fprintln(s.stderr, "bridge: not every peer has answered")
			return exitStatus(exitCode(response.Err))
		}
	}
	return nil
}
