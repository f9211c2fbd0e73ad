package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	meshtools "session-bridge/internal/tools/mesh"
	"session-bridge/internal/top"
)

func logCommand(s *shell) *cobra.Command {
	var in meshtools.LogInput
	var all, follow bool
	cmd := &cobra.Command{
		Use:     "log [MSG]",
		GroupID: groupLook,
		Short:   "Show this session's mail, everyone's, or one message in full",
		Long: `Show this session's mail, oldest first, or one message in full. It also works after ` + "`bridge stop`" + `.
In a folder that has no session, or several, it shows every session's mail, as --all does.`,
		Example:           "  bridge log\n  bridge log --peer library --grep oauth\n  bridge log --all --follow",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeMessage(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			if in.ID = strings.Join(args, ""); in.ID != "" && follow {
				return usageError(cmd, "--follow takes no MSG")
			} else if all && in.Last < 0 {
				return usageError(cmd, "--last can't be negative")
			}
			if _, err := s.openForPerson(); err != nil {
				return err
			} else if in.ID == "" && (all || follow) {
				return showMail(cmd.Context(), s, mesh.LogFilter{Peer: in.Peer, Grep: in.Grep, Last: in.Last, Abridged: !s.json}, all, follow)
			}
			ctx := cmd.Context()
			if !s.json {
				ctx = meshtools.WithAbridgedLog(ctx)
			}
			log, err := callAs[meshtools.Log](ctx, s, "mesh_log", in)
			if err != nil {
				return err
			}
			return s.printStyled(log, func() string {
				if in.ID != "" {
					return string(s.verbatim(mesh.ForScript(log.Records[0].Message)))
				}
				page := logPage{screen: s.screen(s.stdout), ofAll: log.OfAll}
				return cmp.Or(page.render(log.Records), noMail)
			})
		},
	}
	s.peerFlag(cmd, &in.Peer, "peer", "only mail with this `PEER`")
	cmd.Flags().StringVar(&in.Grep, "grep", "", "only mail that holds this `TEXT`, in any letter case")
	cmd.Flags().IntVarP(&in.Last, "last", "n", 0, "only the newest `N`")
	cmd.Flags().BoolVarP(&all, "all", "a", false, "every session's mail, with answers under their questions")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "stay, and show mail as it is sent")
	return cmd
}

const noMail = "No mail."

// showMail prints every session's mail, or follows that or one session's.
func showMail(ctx context.Context, s *shell, filter mesh.LogFilter, all, follow bool) error {
	a, err := s.openFor(ctx, "mesh_log")
	if err != nil {
		return err
	}
	reader, page := a.Mesh().AllMail(filter), logPage{screen: s.screen(s.stdout), ofAll: true}
	if !follow {
		records, err := reader.Next(ctx)
		if err != nil {
			return err
		}
		return s.printStyled(records, func() string { return cmp.Or(page.render(records), noMail) })
	}
	if !all {
		me, err := a.Mesh().LogOwner(ctx)
		if err != nil {
			return err
		} else if me != nil {
			reader.Only, page.ofAll = me.ID, false
		}
	}
	for range top.Changes(ctx, a.Mesh()) {
		// The settings may change while this runs.
		if err := a.Runner().Permit(ctx, "mesh_log"); err != nil {
			return err
		}
		records, err := reader.Next(ctx)
		if err != nil {
			return err
		}
		var out []byte
		if s.json {
			for _, record := range records {
				out = append(out, jsonLine(record)...)
			}
		} else {
			out = []byte(page.render(records))
		}
		if _, err := s.stdout.Write(out); err != nil {
			return err
		}
	}
	return nil
}

func deliveryCell(state mailbox.State) cell {
	return cell{string(state), map[mailbox.State]tone{mailbox.Queued: caution, mailbox.Answered: good, mailbox.Undeliverable: bad}[state]}
}

// preview is the start of a text, with its white space folded.
func preview(content string) string {
	return text.Excerpt(strings.Join(strings.Fields(text.Head(content, 400)), " "), 120)
}
