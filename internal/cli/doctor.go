package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/doctor"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

func doctorCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		GroupID: groupSetup,
		Short:   "Find out why something isn't working",
		Long:    "Check the installation, and name the fix for whatever is wrong. Exits 1 if a check fails.",
		Example: "  bridge doctor",
		Args:    cobra.NoArgs,
		RunE: s.withApp(func(cmd *cobra.Command, a *app.App, _ []string) error {
			checks := doctor.Run(cmd.Context(), a)
			var failed []string
			var err error
			for _, check := range checks {
				if check.Status == doctor.Failed {
					failed = append(failed, check.Name)
				}
			}
			if !s.json || len(failed) == 0 {
				err = s.printStyled(map[string]any{"checks": checks}, func() string { return s.screen(s.stdout).checks(checks) })
			}
			if len(failed) > 0 {
				return fault.New(fault.Failed, "%s failed: %s", text.Count(len(failed), "check"), strings.Join(failed, ", ")).
					WithHint("Each names its fix.").With("checks", checks)
			}
			return err
		}),
	}
}

func (c screen) checks(checks []doctor.Check) string {
	tones := map[doctor.Status]tone{doctor.Passed: good, doctor.Warning: caution, doctor.Failed: bad}
	width := 0
	for _, check := range checks {
		width = max(width, len(check.Name))
	}
	var out strings.Builder
	for _, check := range checks {
		fmt.Fprintf(&out, "%s  %-*s  %s\n", c.paint(tones[check.Status], fmt.Sprintf("%-4s", check.Status)), width, check.Name, text.Line(check.Detail))
		if check.Fix != "" {
			fmt.Fprintf(&out, "%*s%s %s\n", width+8, "", c.paint(strong, "Fix:"), text.Line(check.Fix))
		}
	}
	return out.String()
}
