package cli

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

func callCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "call TOOL [JSON | - | key=value...]",
		GroupID: groupTools,
		Short:   "Run any tool",
		Long:    "Run any tool in this process. Running it here counts as approval.\nThe arguments are one JSON object, - to read that from stdin, or key=value pairs.",
		Example: `  bridge call mesh_peers
  bridge call editor_context peer=api
  bridge call code_references '{"file": "auth.go", "symbol": "Login"}' --json`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: s.completeTool,
		RunE: s.withApp(func(cmd *cobra.Command, a *app.App, args []string) error {
			// An unknown tool goes down the call path too, to be audited and refused there.
			t, _ := a.Runner().Find(args[0])
			arguments, err := callArguments(s, cmd, t, args[1:])
			if err != nil {
				return err
			}
			clear := s.showProgress()
			output, err := s.call(cmd.Context(), args[0], arguments)
			clear()
			if err != nil {
				return err
			}
			if s.json {
				return s.handOver(output, jsonLine(output.Result))
			}
			return s.handOver(output, []byte(strings.TrimSuffix(text.Printable(output.Text()), "\n")+"\n"))
		}),
	}
}

func callArguments(s *shell, cmd *cobra.Command, t *tool.Tool, words []string) (json.RawMessage, error) {
	if len(words) == 1 && words[0] == "-" {
		data, err := s.readStdin(cmd.Context(), tool.MaxRequest+1)
		if len(data) > tool.MaxRequest {
			return data, err // The call path refuses it.
		}
		return text.FromFile(data), err
	}
	if len(words) == 1 && strings.HasPrefix(strings.TrimSpace(words[0]), "{") {
		return json.RawMessage(words[0]), nil
	}
	arguments := map[string]any{}
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		if !ok {
			return nil, usageError(cmd, "%q is neither key=value nor a JSON object", text.Excerpt(word, 40))
		}
		if !utf8.ValidString(word) {
			return nil, fault.New(fault.InvalidArgument, "%s is not valid UTF-8", text.Line(key)).WithHint("Convert the text to UTF-8.")
		}
		arguments[key] = typedValue(t, key, value)
	}
	return json.Marshal(arguments)
}

// typedValue reads the value of key=value as the tool's schema wants it.
func typedValue(t *tool.Tool, key, value string) any {
	wanted := ""
	if t != nil && t.Schema().Properties[key] != nil {
		wanted = t.Schema().Properties[key].Type
	}
	switch valid := json.Valid([]byte(value)); {
	case wanted == "array" && value == "":
		return []string{}
	case wanted == "array" && (!valid || !strings.HasPrefix(value, "[")):
		return strings.Split(value, ",")
	case wanted != "string" && valid:
		return json.RawMessage(value)
	}
	return value
}

// completeTool offers tools' names, and then their arguments.
func (s *shell) completeTool(_ *cobra.Command, args []string, _ string) (choices []string, _ cobra.ShellCompDirective) {
	a, err := s.open()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	for _, t := range a.Runner().Tools {
		if len(args) == 0 {
			choices = append(choices, t.Name+"\t"+t.Summary)
		} else if t.Name == args[0] {
			for _, name := range t.Schema().PropertyOrder {
				choices = append(choices, name+"=\t"+t.Schema().Properties[name].Description)
			}
			return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
