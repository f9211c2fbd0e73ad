package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	meshtools "session-bridge/internal/tools/mesh"
)

func withdrawCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "withdraw MSG",
		GroupID: groupTalk,
		Short:   "Take back a question or a note",
		Long: "Take back a question or a note. One that is queued is never shown. The reader of an open question is told, quietly.\n" +
			"It fails with too_late for a note that was delivered, or a question that was answered.",
		Example: "  bridge withdraw msg-019b54a1c2d37e40a1b2c3d4e5f60718",
		Args:    cobra.ExactArgs(1),
		ValidArgsFunction: s.completeMessage(func(r mesh.Record) bool {
			return r.Outgoing && (r.State == mailbox.Queued || (r.Type == mailbox.Query && r.State == mailbox.Delivered))
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.callAndPrint(cmd.Context(), "mesh_withdraw", meshtools.WithdrawInput{ID: args[0]})
		},
	}
}

func watchCommand(s *shell) *cobra.Command {
	var timeout duration
	cmd := &cobra.Command{
		Use:     "watch PEER",
		GroupID: groupTalk,
		Short:   "Wait until a peer has finished, or needs you",
		Long: "Wait until a peer's turn and its background work have ended, or it is blocked, fails or leaves. The peer notices nothing.\n" +
			"It returns at once if the peer has no turn running, and no mail that would start one. It exits 0 for every event, and 3 on a timeout.",
		Example:           "  bridge watch api && make test\n  bridge watch api --timeout 10m --json",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(s.completePeer),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := s.openForPerson(); err != nil {
				return err
			}
			clear := s.showProgress()
			result, err := callAs[meshtools.Watched](cmd.Context(), s, "mesh_watch", meshtools.WatchInput{Peer: args[0], TimeoutSeconds: timeout.seconds()})
			if clear(); err != nil {
				return err
			}
			return s.print(result.Watched, result.Describe())
		},
	}
	cmd.Flags().Var(&timeout, "timeout", "exit 3 after this long: 90, 90s or 2m; 0 is no limit")
	return cmd
}

func trustCommand(s *shell) *cobra.Command {
	var in meshtools.TrustInput
	cmd := &cobra.Command{
		Use:     "trust PEER",
		GroupID: groupTalk,
		Short:   "Have this session take work from a peer",
		Long: "Have this session take work from a peer, within its own permission settings. It needs a terminal.\n" +
			"The trust is not passed on, and ends when either session stops or is taken over.",
		Example:           "  bridge trust lead --session worker\n  bridge trust lead --revoke",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(s.completePeer),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Peer = args[0]
			return s.callAndPrint(cmd.Context(), "mesh_trust", in)
		},
	}
	cmd.Flags().BoolVar(&in.Revoke, "revoke", false, "end the trust")
	return cmd
}

func spawnCommand(s *shell) *cobra.Command {
	var in meshtools.SpawnInput
	cmd := &cobra.Command{
		Use:     "spawn [TEXT|-]",
		GroupID: groupTalk,
		Short:   "Start another agent, and give it a task",
		Long: "Start an interactive agent: in a new window if this is tmux, and else as a background session.\n" +
			"It takes work from this session, and has the permissions of your own settings.",
		Example: `  bridge spawn --worktree fix/login "Make the login test pass"
  bridge spawn --agent codex --name reviewer - < review.md`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			for _, flag := range []string{"name", "dir", "worktree", "agent"} {
				if value, _ := cmd.Flags().GetString(flag); cmd.Flags().Changed(flag) && strings.TrimSpace(value) == "" {
					return usageError(cmd, "--%s is empty", flag)
				}
			}
			if len(args) > 0 {
				if in.Text, err = s.messageText(cmd.Context(), args); err != nil {
					return err
				}
			}
			if _, err := s.openForPerson(); err != nil {
				return err
			}
			clear := s.showProgress()
			worker, err := callAs[meshtools.Spawned](cmd.Context(), s, "mesh_spawn", in)
			if clear(); err != nil {
				return err
			}
			return s.print(worker, worker.Text())
		},
	}
	cmd.Flags().StringVar(&in.Name, "name", "", "what peers call it; by default its branch's or folder's `NAME`")
	cmd.Flags().StringVar(&in.Dir, "dir", "", "the `FOLDER` that it works in; by default this one")
	cmd.Flags().StringVar(&in.Worktree, "worktree", "", "make a git worktree beside the repository, on this new `BRANCH`")
	cmd.Flags().StringVar(&in.Agent, "agent", "", "the `AGENT`: claude (the default), codex, opencode or gemini")
	_ = cmd.MarkFlagDirname("dir")
	return cmd
}
