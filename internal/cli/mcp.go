package cli

import (
	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/mcpserver"
)

func (s *shell) mcpCommand() *cobra.Command {
	var families []string
	var approvals string
	cmd := &cobra.Command{
		Use:     "mcp",
		GroupID: groupTools,
		Short:   "Serve the tools to an MCP client",
		Long:    "Serve the tools to an MCP client on stdin and stdout. The plugin does this for Claude Code.",
		Example: "  bridge mcp\n  bridge mcp --tools mesh,editor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if approvals != "" && approvals != "client" {
				return usageError(cmd, "--approvals takes only the value client, not %q", approvals)
			}
			a, err := s.openAs(app.Options{Role: app.Server, Folder: s.getenv("CLAUDE_PROJECT_DIR"), ClientApproves: approvals == "client"})
			if err != nil {
				return err
			}
			server, err := mcpserver.New(a, families)
			if err != nil {
				return err
			}
			ctx, cancel := a.WhileClientRuns(cmd.Context())
			defer cancel()
			if err := a.Reside(ctx); err != nil {
				return err
			}
			return server.ServeStdio(ctx, s.stdin, s.stdout, s.stderr)
		},
	}
	cmd.Flags().StringSliceVar(&families, "tools", nil, "serve only these `FAMILIES`, separated by commas")
	cmd.Flags().StringVar(&approvals, "approvals", "", "`client`: the client asks its user before it runs a tool, so bridge does not")
	return cmd
}
