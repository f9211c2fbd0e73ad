package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"session-bridge/internal/tool"
	meshtools "session-bridge/internal/tools/mesh"
)

func startCommand(s *shell) *cobra.Command {
	var in meshtools.StartInput
	var summary string
	var share []string
	cmd := &cobra.Command{
		Use:     "start",
		GroupID: groupTalk,
		Short:   "Join as a session that others can ask",
		Long:    "Join as a session that others can ask. Starting again returns the same session, and updates what is given.\nIn a shell, a new --name makes another session in the same folder.",
		Example: `  bridge start
  bridge start --name api --summary "Moving auth to OAuth" --share none`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("summary") {
				in.Summary = &summary
			}
			if cmd.Flags().Changed("name") && in.Name == "" {
				return usageError(cmd, "--name is empty")
			}
			if slices.Equal(share, []string{"none"}) {
				share = []string{}
			}
			for _, group := range share {
				if !slices.Contains(tool.Groups(), tool.Group(group)) {
					return usageError(cmd, "--share takes none, or some of editor, browser, terminal, debug and activity, not %q", group)
				}
			}
			// If sharing is then refused, the session must not be left with the default.
			in.ShareNothing = cmd.Flags().Changed("share")
			return start(cmd.Context(), s, in, share)
		},
	}
	cmd.Flags().StringVar(&in.Name, "name", "", "the session's `NAME` (default: the folder's)")
	cmd.Flags().StringVar(&summary, "summary", "", "one line of `TEXT` on what it is working on")
	cmd.Flags().StringSliceVar(&share, "share", nil, "`GROUPS` that peers may read directly (editor, browser, terminal, debug, activity), or none")
	return cmd
}

func start(ctx context.Context, s *shell, in meshtools.StartInput, share []string) error {
	started, err := callAs[meshtools.Started](ctx, s, "mesh_start", in)
	if err != nil {
		return err
	}
	if len(share) > 0 {
		s.app.Mesh().ActAs(started.SessionID)
		shared, err := callAs[meshtools.Shared](ctx, s, "mesh_share", meshtools.ShareInput{Groups: share})
		if err != nil {
			return fmt.Errorf("%s has started, but shares nothing: %w", started.Name, err)
		}
		started.View = shared.View
	}
	listen := "bridge listen"
	if _, err := s.app.Mesh().Self(ctx); err != nil || s.app.Mesh().Who.Explicit != "" {
		listen += " --session " + started.Name
	}
	return s.print(started, fmt.Sprintf("%s\nOthers reach it with: bridge ask --to %s TEXT, or /bridge connect %[2]s\nIt answers with: %s\n%s",
		started.Headline(), started.Name, listen, meshtools.Sharing(started.Share)))
}

func idCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "id",
		GroupID: groupLook,
		Short:   "Print this session's id",
		Example: "  export BRIDGE_SESSION_ID=$(bridge id)",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := s.openFor(cmd.Context(), "mesh_status")
			if err != nil {
				return err
			}
			me, err := a.Mesh().Self(cmd.Context())
			if err != nil {
				return err
			}
			return s.print(a.Mesh().View(me.Session), me.ID)
		},
	}
}

func connectCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:               "connect PEER",
		GroupID:           groupTalk,
		Short:             "Connect to a peer, making it the default to ask",
		Example:           "  bridge connect library",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(s.completePeer),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.callAndPrint(cmd.Context(), "mesh_connect", meshtools.PeerInput{Peer: args[0]})
		},
	}
}

func disconnectCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:               "disconnect PEER",
		GroupID:           groupTalk,
		Short:             "Undo connect, for both sides",
		Example:           "  bridge disconnect library",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(s.completePeer),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.callAndPrint(cmd.Context(), "mesh_disconnect", meshtools.PeerInput{Peer: args[0]})
		},
	}
}

func stopCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		GroupID: groupTalk,
		Short:   "End this session",
		Long:    "End this session. Connected peers are told, and waiting mail and unanswered questions go back to their senders.\n`bridge log` still shows its history.",
		Example: "  bridge stop\n  bridge stop --session old-api",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return s.callAndPrint(cmd.Context(), "mesh_stop", struct{}{})
		},
	}
}
