package cli

import (
	"github.com/spf13/cobra"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	meshtools "session-bridge/internal/tools/mesh"
)

func replyCommand(s *shell) *cobra.Command {
	var attach []string
	cmd := &cobra.Command{
		Use:     "reply MSG TEXT|-",
		GroupID: groupTalk,
		Short:   "Answer a question",
		Long:    "Answer a question by its MESSAGE_ID. A second reply travels as a note.",
		Example: `  bridge reply msg-019b54a1c2d37e40a1b2c3d4e5f60718 "Login now takes a context."
  git log -3 | bridge reply "$id" -`,
		Args: takesText(1),
		ValidArgsFunction: s.completeMessage(func(r mesh.Record) bool {
			return !r.Outgoing && r.Type == mailbox.Query && r.State != mailbox.Answered
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			content, err := s.messageText(cmd.Context(), args[1:])
			if err != nil {
				return err
			}
			return s.callAndPrint(meshtools.WithAnyFile(cmd.Context()), "mesh_reply", meshtools.ReplyInput{ID: args[0], Text: content, Attach: attach})
		},
	}
	attachFlag(cmd, &attach)
	return cmd
}

func sendCommand(s *shell) *cobra.Command {
	var in meshtools.SendInput
	cmd := &cobra.Command{
		Use:     "send (--to PEER | --all) TEXT|-",
		GroupID: groupTalk,
		Short:   "Send a note that needs no answer",
		Long:    "Send a note that needs no answer. It succeeds once the note is safely on disk, also if the peer is away.",
		Example: `  bridge send --to app "v2.1 is published"
  make test 2>&1 | bridge send --to app --attach shot.png "Why does this fail?" -`,
		Args:              takesText(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.All == (in.Peer != "") {
				return usageError(cmd, "give either --to PEER or --all")
			}
			if in.Text, err = s.messageText(cmd.Context(), args); err != nil {
				return err
			}
			return s.callAndPrint(meshtools.WithAnyFile(cmd.Context()), "mesh_send", in)
		},
	}
	s.peerFlag(cmd, &in.Peer, "to", "the `PEER` to send to, by name or id")
	cmd.Flags().BoolVar(&in.All, "all", false, "send to every connected peer")
	cmd.Flags().BoolVar(&in.Quiet, "quiet", false, "wake nobody: the note comes with the peer's next turn or listen")
	attachFlag(cmd, &in.Attach)
	return cmd
}
