package cli

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/statedir"
)

func versionCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:         "version",
		GroupID:     groupSetup,
		Short:       "Print the version",
		Example:     "  bridge version",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{annotationInstant: "yes"},
		RunE: func(*cobra.Command, []string) error {
			return s.print(map[string]any{"version": app.Version, "revision": app.Revision(), "platform": platform, "format": statedir.FormatVersion}, versionLine())
		},
	}
}

const platform = runtime.GOOS + "/" + runtime.GOARCH

func versionLine() string {
	return fmt.Sprintf("bridge %s (%s)", app.Version, strings.TrimSpace(platform+" "+app.Revision()))
}

// addVersionFlag does without cobra's own, whose wording takes a template. A template can call any method by its name,
// so the linker would keep the unused methods of every library, which every process then pays for in memory.
func addVersionFlag(root *cobra.Command) {
	wanted, help := root.Flags().Bool("version", false, "print the version"), root.HelpFunc()
	// Without a command, cobra shows the help.
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if *wanted && !cmd.Flags().Changed("help") {
			fmt.Fprintln(cmd.OutOrStdout(), versionLine())
		} else {
			help(cmd, args)
		}
	})
}
