package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/audit"
	"session-bridge/internal/text"
)

func auditCommand(s *shell) *cobra.Command {
	var follow bool
	var last int
	cmd := &cobra.Command{
		Use:     "audit",
		GroupID: groupTools,
		Short:   "Show who called which tool",
		Long:    "Show the latest tool calls of all sessions, refusals included. The log never holds message text, prompts or typed text.",
		Example: "  bridge audit\n  bridge audit --follow --json",
		Args:    cobra.NoArgs,
		RunE: s.withApp(func(cmd *cobra.Command, a *app.App, _ []string) error {
			if follow {
				return followAudit(cmd.Context(), s, a, last)
			}
			records := a.Audit.Read(audit.Cursor{}, last)
			lines, nameOf := "", a.Mesh().Names()
			for _, record := range records {
				lines += auditLine(record, nameOf)
			}
			return s.print(records, cmp.Or(lines, "No tool has been called yet."))
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "stay, and show calls as they end")
	cmd.Flags().IntVarP(&last, "last", "n", 200, "show the last `N` calls; 0 shows all")
	return cmd
}

func followAudit(ctx context.Context, s *shell, a *app.App, last int) error {
	changes := a.Watcher.Subscribe(a.Audit.Folder())
	defer changes.Close()
	for cursor := (audit.Cursor{}); ; last = 0 {
		nameOf := a.Mesh().Names()
		for _, record := range a.Audit.Read(cursor, last) {
			if err := s.print(record, auditLine(record, nameOf)); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changes.C:
		}
	}
}

func auditLine(record audit.Record, nameOf func(id string) string) string {
	session := cmp.Or(record.Session, "-")
	if record.Session != "" && nameOf(session) != session {
		session = nameOf(session) + " (" + session + ")"
	}
	line := fmt.Sprintf("%s  %-20s  %-4s  %-18s %-16s %7.1f ms ", record.Time.Local().Format("Jan _2 15:04:05"),
		session, record.Caller, record.Tool, record.Outcome, record.DurationMS)
	for _, name := range slices.Sorted(maps.Keys(record.Arguments)) {
		line += fmt.Sprintf(" %s=%v", name, record.Arguments[name])
	}
	return text.Line(strings.TrimSpace(line)) + "\n"
}
