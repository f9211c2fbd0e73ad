package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/hooks"
	"session-bridge/internal/mcpserver"
	"session-bridge/internal/text"
)

type mcpOptions struct {
	families                  []string
	approvals, address, agent string
	http, rotate              bool
}

func mcpCommand(s *shell) *cobra.Command {
	var o mcpOptions
	cmd := &cobra.Command{
		Use:     "mcp",
		GroupID: groupTools,
		Short:   "Serve the tools to an MCP client",
		Long:    "Serve the tools to an MCP client, on stdin and stdout or over HTTP on loopback. `bridge install` sets this up for each agent that it knows.",
		Example: "  bridge mcp\n  bridge mcp --tools mesh,editor\n  bridge mcp --http 7411\n  bridge mcp --rotate-token",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.approvals != "" && o.approvals != "client" && o.approvals != "editor" {
				return usageError(cmd, "--approvals takes client or editor, not %q", o.approvals)
			}
			o.http = cmd.Flags().Changed("http")
			return o.run(cmd.Context(), s)
		},
	}
	cmd.Flags().StringSliceVar(&o.families, "tools", nil, "serve only these `FAMILIES`, separated by commas")
	cmd.Flags().StringVar(&o.approvals, "approvals", "", "`WHO` asks before a write tool runs: client (so bridge does not), or editor (never the client)")
	cmd.Flags().StringVar(&o.address, "http", "", "serve HTTP at `ADDR`, a port or a loopback address with one")
	cmd.Flags().BoolVar(&o.rotate, "rotate-token", false, "replace the token of --http, also for running servers, and exit")
	cmd.Flags().StringVar(&o.agent, "agent", "", "the `AGENT` whose hooks are installed beside this server")
	_ = cmd.Flags().MarkHidden("agent")
	cmd.MarkFlagsMutuallyExclusive("http", "rotate-token")
	return cmd
}

func (o mcpOptions) run(ctx context.Context, s *shell) (err error) {
	options := app.Options{Role: app.Server, ClientApproves: o.approvals == "client", EditorApproves: o.approvals == "editor"}
	if o.agent == "" {
		options.Folder = s.getenv("CLAUDE_PROJECT_DIR")
	} else if options.HookOf, err = agentNamed(o.agent); err != nil {
		return err
	}
	a, err := s.openAs(options)
	if err != nil {
		return err
	}
	if o.rotate {
		return rotateToken(s, mcpserver.Token{Dir: a.Dir})
	}
	server, err := mcpserver.New(a, o.families)
	if err != nil {
		return err
	}
	if o.http {
		return serveHTTP(ctx, s, a, server, o.address)
	}
	ctx, cancel := a.WhileClientRuns(ctx)
	defer cancel()
	if err := a.Reside(ctx); err != nil {
		return err
	}
	hooks.StartFollower(a)
	return server.ServeStdio(ctx, s.stdin, s.stdout, s.stderr)
}

func rotateToken(s *shell, token mcpserver.Token) error {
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

func serveHTTP(ctx context.Context, s *shell, a *app.App, server *mcpserver.Server, address string) error {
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
	if err := s.print(announcement, fmt.Sprintf(registration, text.Line(a.Folder), url, text.ShellWord(url), text.ShellWord(token.Path()))); err != nil {
		return err
	}
	return server.ServeStreamable(ctx, listener, token, s.stderr)
}
