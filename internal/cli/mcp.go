package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/mcpserver"
	"session-bridge/internal/text"
)

func (s *shell) mcpCommand() *cobra.Command {
	var families []string
	var approvals, address string
	var rotate bool
	cmd := &cobra.Command{
		Use:     "mcp",
		GroupID: groupTools,
		Short:   "Serve the tools to an MCP client",
		Long:    "Serve the tools to an MCP client, on stdin and stdout or over HTTP on loopback. The plugin does this for Claude Code.",
		Example: "  bridge mcp\n  bridge mcp --tools mesh,editor\n  bridge mcp --http 7411\n  bridge mcp --rotate-token",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if approvals != "" && approvals != "client" && approvals != "editor" {
				return usageError(cmd, "--approvals takes client or editor, not %q", approvals)
			}
			a, err := s.openAs(app.Options{
				Role: app.Server, Folder: s.getenv("CLAUDE_PROJECT_DIR"), ClientApproves: approvals == "client", EditorApproves: approvals == "editor",
			})
			if err != nil {
				return err
			}
			if rotate {
				return s.rotateToken(mcpserver.Token{Dir: a.Dir})
			}
			server, err := mcpserver.New(a, families)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("http") {
				return s.serveHTTP(cmd.Context(), a, server, address)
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
	cmd.Flags().StringVar(&approvals, "approvals", "", "`WHO` asks before a write tool runs: client (so bridge does not), or editor (never the client)")
	cmd.Flags().StringVar(&address, "http", "", "serve HTTP at `ADDR`, a port or a loopback address with one")
	cmd.Flags().BoolVar(&rotate, "rotate-token", false, "replace the token of --http, also for running servers, and exit")
	cmd.MarkFlagsMutuallyExclusive("http", "rotate-token")
	return cmd
}

func (s *shell) rotateToken(token mcpserver.Token) error {
	if err := token.Rotate(); err != nil {
		return token.Dir.Explain(err)
	}
	return s.print(map[string]string{"tokenFile": token.Path()}, "Wrote a new token to "+token.Path()+". Register HTTP clients again with it.")
}

// registration reads the token from its file, so that it is in no log or shell history.
const registration = `Serving %[1]s at %[2]s until interrupted.

Register it with Claude Code:
  claude mcp add --transport http bridge %[3]s --header "Authorization: Bearer $(cat %[4]s)"

Any other client needs the same URL and header.`

func (s *shell) serveHTTP(ctx context.Context, a *app.App, server *mcpserver.Server, address string) error {
	listener, err := mcpserver.Listen(address)
	if err != nil {
		return err
	}
	defer listener.Close()
	token := mcpserver.Token{Dir: a.Dir}
	if err := token.Ensure(); err != nil {
		return a.Dir.Explain(err)
	}
	if err := a.Reside(ctx); err != nil {
		return err
	}
	url := "http://" + listener.Addr().String() + mcpserver.Endpoint
	announcement := map[string]string{"url": url, "tokenFile": token.Path(), "workspace": a.Folder}
	if err := s.print(announcement, fmt.Sprintf(registration, a.Folder, url, text.ShellWord(url), text.ShellWord(token.Path()))); err != nil {
		return err
	}
	return server.ServeStreamable(ctx, listener, token, s.stderr)
}
