package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/hooks"
)

func (s *shell) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:         "hook",
		Hidden:      true,
		Short:       "Answer the Claude Code hook event on stdin",
		Example:     "  bridge hook < event.json",
		Annotations: map[string]string{annotationInstant: "yes"},
		// Exit 2 would block the user's work, so no argument is a mistake.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := s.answerHook(cmd.Context()); err != nil {
				s.explain(fault.From(err))
			}
			return nil
		},
	}
}

func (s *shell) answerHook(ctx context.Context) error {
	data, err := io.ReadAll(s.stdin)
	if err != nil {
		return err
	}
	event, err := hooks.ParseEvent(data)
	if err != nil {
		return err
	}
	a, err := s.openAs(app.Options{Role: app.Hook, Folder: cmp.Or(s.getenv("CLAUDE_PROJECT_DIR"), event.Folder)})
	if err != nil {
		return err
	}
	return hooks.Handle(ctx, a, event, s.stdout)
}
