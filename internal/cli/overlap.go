package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/overlap"
	meshtools "session-bridge/internal/tools/mesh"
)

func overlapCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "overlap [FILE]",
		GroupID: groupLook,
		Short:   "List the files that several sessions of this repository have changed",
		Long: `List the files that several live sessions of this repository have changed, or only that file or folder.
  same-checkout  it holds uncommitted changes of each, in one working tree
  conflict       their worktrees' versions would not merge
  merges         git would merge them
What could not be checked is named on stderr.`,
		Example: "  bridge overlap\n  bridge overlap src/auth.go --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := s.openForPerson(); err != nil {
				return err
			}
			found, err := callAs[meshtools.Overlap](cmd.Context(), s, "mesh_overlap", meshtools.OverlapInput{File: strings.Join(args, "")})
			if err != nil {
				return err
			}
			return s.printStyled(found, func() string { return overlapTable(s.screen(s.stdout), found) })
		},
	}
}

func overlapTable(screen screen, found meshtools.Overlap) string {
	if len(found.Files) == 0 {
		return found.Nothing() + "\n"
	}
	var rows [][]cell
	for _, row := range found.Rows() {
		kind := cell{row[1], caution}
		if row[1] == string(overlap.Merges) {
			kind.tone = faint
		}
		rows = append(rows, []cell{{row[0], strong}, kind, {row[2], plain}, optional(row[3], plain)})
	}
	return screen.table([]column{{title: "FILE", least: 20, keepEnd: true}, {title: "KIND"}, {title: "SESSIONS", least: 16}, {title: "WHY", least: 24}}, rows)
}
