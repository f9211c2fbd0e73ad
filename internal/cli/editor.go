package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/text"
	editortools "session-bridge/internal/tools/editor"
	"session-bridge/internal/workspace"
)

func editorCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "editor [PEER]",
		GroupID: groupTools,
		Short:   "Show what is open in this folder's editor, or in a peer's",
		Long:    "Show the active file, the selection, problems and unsaved files.\nA peer's editor is read directly, without a turn of its model.",
		Example: "  bridge editor\n  bridge editor api --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			arguments := map[string]string{}
			if len(args) > 0 {
				arguments["peer"] = args[0]
			}
			output, err := s.call(cmd.Context(), "editor_context", arguments)
			if err != nil {
				return err
			}
			var found editortools.Context
			if err := output.Decode(&found); err != nil {
				return err
			}
			return s.printStyled(output.Result, func() string { return s.screen(s.stdout).editorContext(found) })
		},
	}
}

func (c screen) editorContext(found editortools.Context) string {
	const selectedLines = 12
	sheet := factSheet{screen: c, width: 10}
	field := sheet.add
	short := func(paths ...string) (names []string) {
		for _, path := range paths {
			names = append(names, workspace.Workspace{Root: found.Workspace}.Rel(path))
		}
		return names
	}
	if found.Editor == backend.Headless {
		field("Editor", plain, "none is open here, so tools run headless")
	} else {
		field("Editor", strong, found.EditorName)
	}
	field("Workspace", plain, found.Workspace)
	field("Branch", plain, strings.Fields(found.Branch)...)
	if found.ActiveFile != nil && found.Cursor != nil && found.Selection != nil {
		field("Active", accent, fmt.Sprintf("%s:%d:%d", short(*found.ActiveFile)[0], found.Cursor.Line, found.Cursor.Column))
		if found.Selection.Text != "" {
			lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(found.Selection.Text, "\r\n", "\n"), "\n"), "\n")
			field("Selected", plain, editortools.Span(found.Selection.Lines()))
			for _, line := range lines[:min(len(lines), selectedLines)] {
				field("", plain, "│ "+strings.ReplaceAll(line, "\t", "    "))
			}
			if len(lines) > selectedLines {
				field("", faint, "… and "+text.Count(len(lines)-selectedLines, "more line"))
			}
		}
	}
	label := "Problems"
	for _, d := range found.Problems {
		t := caution
		if d.Severity == "error" {
			t = bad
		}
		field(label, t, fmt.Sprintf("%d:%d %s: %s", d.Line, d.Column, d.Severity, strings.Join(strings.Fields(d.Message), " ")))
		label = ""
	}
	terminals, debugging := found.Activity()
	field("Unsaved", caution, short(found.Unsaved...)...)
	field("Tabs", plain, short(found.Tabs...)...)
	field("Terminals", plain, terminals...)
	field("Debugging", plain, debugging...)
	field("Note", faint, found.Notes...)
	return sheet.String()
}
