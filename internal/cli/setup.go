package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/fault"
	"session-bridge/internal/install"
	"session-bridge/internal/text"
)

func installCommand(s *shell) *cobra.Command {
	var vsix, only string
	cmd := &cobra.Command{
		Use:     "install",
		GroupID: groupSetup,
		Short:   "Set bridge up in each agent and editor that is found",
		Long:    "Set bridge up in Claude Code, Codex CLI, OpenCode, Gemini CLI and VS Code, wherever their commands are found. Run it again to upgrade.",
		Example: "  bridge install\n  bridge install --agent codex\n  bridge install --vsix bridge.vsix",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if vsix != "" {
				return writeVSIX(s, vsix)
			}
			return runSteps(cmd.Context(), s, only, install.Install)
		},
	}
	cmd.Flags().StringVar(&vsix, "vsix", "", "only write the extension's package to `FILE`")
	cmd.Flags().StringVar(&only, "agent", "", "set up only this `AGENT`: claude, codex, opencode or gemini")
	cmd.MarkFlagsMutuallyExclusive("agent", "vsix")
	return cmd
}

func writeVSIX(s *shell, path string) error {
	archive, err := vscode.VSIX()
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, archive, 0o644); err != nil {
		return fault.New(fault.Failed, "%w", err).WithHint("Give --vsix a path in a folder that you can write.")
	}
	return s.print(map[string]string{"vsix": path}, fmt.Sprintf("Wrote %s. Install it with: code --install-extension %[1]s", path))
}

func uninstallCommand(s *shell) *cobra.Command {
	var only string
	cmd := &cobra.Command{
		Use:     "uninstall",
		GroupID: groupSetup,
		Short:   "Undo install, keeping mail and settings",
		Example: "  bridge uninstall",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runSteps(cmd.Context(), s, only, install.Uninstall) },
	}
	cmd.Flags().StringVar(&only, "agent", "", "remove bridge only from this `AGENT`")
	return cmd
}

// runSteps prints each step as it is reported, or under --json all of them at the end.
func runSteps(ctx context.Context, s *shell, agentName string, run func(context.Context, *app.App, agent.Agent, func(string)) error) error {
	var only agent.Agent
	a, err := s.open()
	if err == nil && agentName != "" {
		only, err = agentNamed(agentName)
	}
	if err != nil {
		return err
	}
	steps := []string{}
	err = run(ctx, a, only, func(line string) {
		if steps = append(steps, line); !s.json {
			fmt.Fprintln(s.stdout, text.Line(line))
		}
	})
	if err != nil {
		return err
	}
	return s.print(map[string]any{"steps": steps}, "")
}
