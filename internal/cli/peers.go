package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/mesh"
	meshtools "session-bridge/internal/tools/mesh"
)

func peersCommand(s *shell) *cobra.Command {
	var listing peersListing
	var watch, thisRepository bool
	cmd := &cobra.Command{
		Use:     "peers [PEER]",
		GroupID: groupLook,
		Short:   "List the sessions, or show one in detail",
		Long: `List the sessions by repository, with what each is doing or needs you for, or show one in detail.
A state says when a session sees its mail:
  listening  at once                      idle     when it next looks
  busy       after its current tool call  away     when it is resumed
  blocked    after its user's dialog      unknown  can't be told`,
		Example:           "  bridge peers\n  bridge peers library\n  bridge peers --repo --watch",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstArgument(s.completePeer),
		RunE: func(cmd *cobra.Command, args []string) error {
			if listing.Peer = strings.Join(args, ""); listing.Peer != "" && thisRepository {
				return usageError(cmd, "give either PEER or --repo")
			}
			a, err := s.openForPerson()
			if err != nil {
				return err
			}
			if thisRepository {
				if _, listing.repository = gitdir.Locate(a.Folder); listing.repository == "" {
					return fault.New(fault.NotFound, "%s is in no git repository", a.Folder).WithHint("Change to one, or leave out --repo.")
				}
			}
			views, err := callAs[meshtools.Peers](cmd.Context(), s, "mesh_peers", listing.PeersInput)
			if err != nil {
				return err
			} else if watch {
				return watchPeers(cmd.Context(), s, listing)
			}
			views = listing.narrow(views)
			return s.printStyled(listing.value(views), func() string { return listing.page(s, views) })
		},
	}
	cmd.Flags().BoolVarP(&listing.All, "all", "a", false, "also list away sessions that have no waiting mail")
	cmd.Flags().BoolVar(&thisRepository, "repo", false, "list only the sessions of this repository and its worktrees")
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "stay, and show sessions and their latest traffic as they change")
	return cmd
}

// openForPerson is open for a command that shows the user all of their own sessions. In an agent's shell a model reads
// the output, so there it shows only what a tool would.
func (s *shell) openForPerson() (*app.App, error) {
	a, err := s.open()
	if err == nil {
		a.Mesh().ForPerson = !a.Mesh().InAgentsShell
	}
	return a, err
}

// peersListing is what `peers` was asked to show.
type peersListing struct {
	meshtools.PeersInput
	// repository, if set, is the only one to list.
	repository string
}

func (l peersListing) narrow(views []mesh.View) []mesh.View {
	return slices.DeleteFunc(views, func(view mesh.View) bool { return l.repository != "" && view.Repository != l.repository })
}

// again takes another look, which is no call for the audit log.
func (l peersListing) again(ctx context.Context, m *mesh.Mesh) ([]mesh.View, error) {
	if l.Peer == "" {
		return l.narrow(m.Peers(ctx, l.All)), nil
	}
	peer, err := m.Peer(l.Peer)
	if err != nil {
		return nil, err
	}
	return []mesh.View{m.ViewInDetail(ctx, peer)}, nil
}

// value is the listing's JSON: an array, or an object for one peer.
func (l peersListing) value(views []mesh.View) any {
	if l.Peer != "" {
		return views[0]
	}
	return views
}

func (l peersListing) page(s *shell, views []mesh.View) string {
	screen := s.screen(s.stdout)
	switch {
	case l.Peer != "":
		return peerSheet(screen, views[0])
	case len(views) == 0 && l.repository != "":
		return "No sessions in this repository. `bridge peers` lists the others.\n"
	case len(views) == 0:
		return "No sessions. An interactive agent appears by itself, and a shell with `bridge start`.\n"
	case screen.terminal:
		return peersByRepository(screen, grouped(views), s.getenv("HOME"))
	}
	return peersTable(screen, grouped(views))
}
