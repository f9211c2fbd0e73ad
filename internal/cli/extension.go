package cli

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/chat"
)

// extensionCommand holds what the VS Code extension runs.
func extensionCommand(s *shell) *cobra.Command {
	cmd := &cobra.Command{Use: "extension", Hidden: true, Short: "Serve the VS Code extension", Example: "  bridge extension conversations"}
	cmd.AddCommand(chatCommand(s), windowAuditCommand(s),
		extensionQuery(s, "conversations", "List the folder's conversations", func(a *app.App, _ []string) (any, error) { return a.Conversations(), nil }),
		extensionQuery(s, "history ID", "Give a conversation's latest exchanges", func(a *app.App, args []string) (any, error) { return a.ChatHistory(args[0]), nil }),
		extensionQuery(s, "browser", "Say how to run a browser", func(a *app.App, _ []string) (any, error) {
			program, flags, err := a.DebugBrowser()
			return map[string]any{"program": program, "flags": flags}, err
		}))
	return cmd
}

// extensionQuery is a command that prints JSON. It takes the arguments that use names.
func extensionQuery(s *shell, use, short string, answer func(*app.App, []string) (any, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: "  bridge extension " + use, Args: cobra.ExactArgs(strings.Count(use, " ")),
		RunE: s.withApp(func(_ *cobra.Command, a *app.App, args []string) error {
			value, err := answer(a, args)
			if err != nil {
				return err
			}
			return s.print(value, string(jsonLine(value)))
		}),
	}
}

func chatCommand(s *shell) *cobra.Command {
	var choice chat.Options
	cmd := &cobra.Command{
		Use:     "chat",
		Short:   "Run one conversation of the chat panel, on stdin and stdout",
		Example: `  bridge extension chat --mode plan`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !slices.Contains(chat.Modes(), choice.Mode) {
				return usageError(cmd, "the permission mode is %q, and must be one of %s", choice.Mode, strings.Join(chat.Modes(), ", "))
			}
			a, err := s.open()
			if err != nil {
				return err
			}
			return a.Chat(cmd.Context(), choice, s.stdin, s.stdout)
		},
	}
	cmd.Flags().StringVar(&choice.Resume, "resume", "", "go on with the conversation `ID`")
	cmd.Flags().StringVar(&choice.Begin, "begin", "", "start a conversation with this `ID`")
	cmd.Flags().StringVar(&choice.Model, "model", "", "the `MODEL`, if not Claude Code's own choice")
	cmd.Flags().StringVar(&choice.Mode, "mode", "default", "the permission `MODE`")
	cmd.Flags().BoolVar(&choice.Plain, "plain", false, "offer no tools, and keep no transcript")
	return cmd
}

// windowAuditCommand is audit --follow for as long as stdin is open, so that it can't outlive a window that was killed.
func windowAuditCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use: "audit", Short: "Follow the audit log until stdin ends", Example: "  bridge extension audit", Args: cobra.NoArgs,
		RunE: s.withApp(func(cmd *cobra.Command, a *app.App, _ []string) error {
			ctx, hangUp := context.WithCancel(cmd.Context())
			go func() {
				_, _ = io.Copy(io.Discard, s.stdin)
				hangUp()
			}()
			return followAudit(ctx, s, a, 200)
		}),
	}
}
