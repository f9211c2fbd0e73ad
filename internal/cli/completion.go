package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
)

// completePeer offers the other sessions' names.
func (s *shell) completePeer(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return s.completeNames(cmd, false), cobra.ShellCompDirectiveNoFileComp
}

// completeSession offers every session's name.
func (s *shell) completeSession(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return s.completeNames(cmd, true), cobra.ShellCompDirectiveNoFileComp
}

func (s *shell) completeNames(cmd *cobra.Command, ownToo bool) (names []string) {
	if a, err := s.openFor(cmd.Context(), "mesh_peers"); err == nil {
		for _, view := range a.Mesh().Peers(cmd.Context(), true) {
			if ownToo || !view.You {
				names = append(names, view.Name+"\t"+string(view.State)+", "+text.Excerpt(cmp.Or(view.Summary, view.ProjectPath), 60))
			}
		}
	}
	return names
}

// completeMessage offers the ids of this session's latest messages that are wanted.
func (s *shell) completeMessage(wanted func(mesh.Record) bool) cobra.CompletionFunc {
	return firstArgument(func(cmd *cobra.Command, _ []string, _ string) (ids []string, directive cobra.ShellCompDirective) {
		directive = cobra.ShellCompDirectiveNoFileComp
		a, err := s.openFor(cmd.Context(), "mesh_log")
		if err != nil {
			return nil, directive
		}
		me, err := a.Mesh().Observe(cmd.Context(), true)
		if err != nil {
			return nil, directive
		}
		records, _ := me.Log(cmd.Context(), mesh.LogFilter{Last: 30, Abridged: true})
		for _, record := range records {
			if wanted == nil || wanted(record) {
				ids = append(ids, record.ID+"\t"+text.Excerpt(record.Content, 60))
			}
		}
		return ids, directive
	})
}

func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

// peerFlag adds a flag that names a peer.
func (s *shell) peerFlag(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().StringVar(value, name, "", usage)
	_ = cmd.RegisterFlagCompletionFunc(name, s.completePeer)
}
