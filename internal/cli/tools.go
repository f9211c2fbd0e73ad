package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/tool"
)

type toolJSON struct {
	Name        string     `json:"name"`
	Family      string     `json:"family"`
	Tier        tool.Tier  `json:"tier"`
	Group       tool.Group `json:"group,omitempty"`
	Summary     string     `json:"summary"`
	InputSchema any        `json:"inputSchema"`
	ResultKeys  []string   `json:"resultKeys,omitempty"`
}

func toolToJSON(t *tool.Tool) toolJSON {
	return toolJSON{t.Name, t.Family, t.Tier, t.Group, t.Summary, t.Schema(), t.ResultKeys()}
}

func toolsCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:               "tools [TOOL]",
		GroupID:           groupTools,
		Short:             "List the tools, or describe one",
		Example:           "  bridge tools\n  bridge tools mesh_ask",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeTool,
		RunE: s.withApp(func(_ *cobra.Command, a *app.App, args []string) error {
			if len(args) == 0 {
				return listTools(s, a.Runner().Tools)
			}
			t, err := a.Runner().Find(args[0])
			if err != nil {
				return err
			}
			return describeTool(s, t)
		}),
	}
}

func listTools(s *shell, tools []*tool.Tool) error {
	var listed []toolJSON
	var rows [][]cell
	for _, t := range tools {
		listed = append(listed, toolToJSON(t))
		tier := cell{string(t.Tier), plain}
		if t.NeedsApproval() {
			tier.tone = caution
		}
		sentence, _, _ := strings.Cut(t.Summary, ". ")
		rows = append(rows, []cell{{t.Name, strong}, {t.Family, plain}, tier, {strings.TrimSuffix(sentence, "."), plain}})
	}
	return s.printStyled(listed, func() string {
		return s.screen(s.stdout).table([]column{{title: "TOOL"}, {title: "FAMILY", drop: 1}, {title: "TIER"}, {title: "SUMMARY", least: 30}}, rows)
	})
}

func describeTool(s *shell, t *tool.Tool) error {
	page := fmt.Sprintf("%s (family %s, tier %s)\n%s\n", t.Name, t.Family, t.Tier, t.Summary)
	for _, parameter := range t.Parameters() {
		page += fmt.Sprintf("\n  %s (%s)\n      %s", parameter.Name, parameter.Takes, parameter.Description)
	}
	if keys := t.ResultKeys(); keys != nil {
		page = strings.TrimSuffix(page, "\n") + "\n\nWith --json, its result may have: " + strings.Join(keys, ", ")
	}
	return s.print(toolToJSON(t), page)
}
