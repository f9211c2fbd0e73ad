package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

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
			if _, err := s.openForPerson(); err != nil {
				return err
			}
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
