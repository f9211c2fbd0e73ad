package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	meshtools "session-bridge/internal/tools/mesh"
)

func statusCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:               "status [MSG]",
		GroupID:           groupLook,
		Short:             "Show this session, or what became of a message",
		Example:           "  bridge status\n  bridge status msg-019b54a1c2d37e40a1b2c3d4e5f60718",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeMessage(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			status, err := callAs[meshtools.Status](cmd.Context(), s, "mesh_status", meshtools.StatusInput{ID: strings.Join(args, "")})
			if err != nil {
				return err
			}
			return s.printStyled(status, func() (page string) {
				for _, fact := range status.Facts() {
					page += s.screen(s.stdout).paint(faint, fmt.Sprintf("%-12s", fact[0])) + fact[1] + "\n"
				}
				return page
			})
		},
	}
}

func logCommand(s *shell) *cobra.Command {
	var in meshtools.LogInput
	cmd := &cobra.Command{
		Use:               "log [MSG]",
		GroupID:           groupLook,
		Short:             "Show this session's mail, or one message in full",
		Long:              "Show this session's mail, oldest first, or one message in full. It also works after `bridge stop`.",
		Example:           "  bridge log\n  bridge log --peer library --grep oauth",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeMessage(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.ID = strings.Join(args, "")
			log, err := callAs[meshtools.Log](cmd.Context(), s, "mesh_log", in)
			if err != nil {
				return err
			}
			return s.printStyled(log, func() string {
				if in.ID != "" {
					return string(s.verbatim(mesh.ForScript(log.Records[0].Message)))
				}
				return logPage(s.screen(s.stdout), log.Records, in.Grep)
			})
		},
	}
	s.peerFlag(cmd, &in.Peer, "peer", "only mail with this `PEER`")
	cmd.Flags().StringVar(&in.Grep, "grep", "", "only mail that holds this `TEXT`, in any letter case")
	cmd.Flags().IntVarP(&in.Last, "last", "n", 0, "only the newest `N`")
	return cmd
}

// logPage gives each message a heading, and the first lines of its text, or those that match.
func logPage(screen screen, records []mesh.Record, grep string) string {
	const mostLines = 6
	if len(records) == 0 {
		return "No mail."
	}
	var page strings.Builder
	for _, record := range records {
		state := deliveryCell(record.State)
		fmt.Fprintf(&page, "%s  %s  %s  %s\n", screen.paint(faint, record.Time().Local().Format("Jan _2 15:04")),
			screen.paint(strong, string(record.Type)+" "+meshtools.Party(record)), screen.paint(state.tone, state.text), screen.paint(faint, record.ID))
		shown, hidden := 0, 0
		for line := range strings.Lines(strings.TrimRight(record.Content, "\r\n")) {
			if shown == mostLines || !text.ContainsFold(line, grep) {
				hidden++
				continue
			}
			shown++
			fmt.Fprintf(&page, "    %s\n", text.Excerpt(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "), 500))
		}
		if hidden > 0 {
			page.WriteString(screen.paint(faint, fmt.Sprintf("    (%s: bridge log %s)", text.Count(hidden, "more line"), record.ID)) + "\n")
		}
	}
	return page.String()
}

func deliveryCell(state mailbox.State) cell {
	return cell{string(state), map[mailbox.State]tone{mailbox.Queued: caution, mailbox.Answered: good, mailbox.Undeliverable: bad}[state]}
}

// preview is the start of a text, with its white space folded.
func preview(content string) string {
	return text.Excerpt(strings.Join(strings.Fields(text.Head(content, 400)), " "), 120)
}
