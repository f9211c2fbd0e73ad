package cli

import (
	"context"
	"fmt"
	"reflect"

	"github.com/spf13/cobra"

	"session-bridge/internal/config"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
)

func configCommand(s *shell) *cobra.Command {
	var unset bool
	cmd := &cobra.Command{
		Use:     "config [KEY [VALUE]]",
		GroupID: groupSetup,
		Short:   "Show or change settings",
		Long:    "Show or change the settings in config.toml of the state folder. They take effect at once.\nLoosening a permission needs a terminal.",
		Example: `  bridge config
  bridge config autoStart true
  bridge config permissions.raw deny
  bridge config --unset permissions.raw`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: completeSetting,
		RunE: func(cmd *cobra.Command, args []string) error {
			if unset && len(args) != 1 {
				return usageError(cmd, "--unset takes a key and no value")
			}
			dir, err := statedir.Find(s.getenv)
			if err != nil {
				return err
			}
			file := &config.File{Dir: dir}
			if unset || len(args) == 2 {
				return changeSetting(cmd.Context(), s, file, args)
			}
			return showSettings(s, file, args)
		},
	}
	cmd.Flags().BoolVar(&unset, "unset", false, "remove KEY, so that its default holds")
	return cmd
}

func showSettings(s *shell, file *config.File, args []string) error {
	current, err := file.Load()
	if err != nil {
		return err
	}
	if len(current.Unknown) > 0 {
		return current.Unknown[0]
	}
	if len(args) == 1 {
		setting, err := current.Get(args[0])
		if err != nil {
			return err
		}
		if value := reflect.ValueOf(setting.Value); value.Kind() == reflect.String {
			return s.print(setting.Value, value.String())
		}
		return s.print(setting.Value, setting.Literal())
	}
	values := map[string]any{}
	var rows [][]cell
	for _, setting := range current.Settings() {
		values[setting.Key] = setting.Value
		value := cell{setting.Literal(), plain}
		if value.text == `""` {
			value = cell{"-", faint}
		}
		rows = append(rows, []cell{{setting.Key, strong}, value, {setting.Doc, faint}})
	}
	return s.printStyled(values, func() string {
		return s.screen(s.stdout).table([]column{{title: "SETTING"}, {title: "VALUE", least: 20}, {title: "MEANING", least: 20, drop: 1}}, rows)
	})
}

// changeSetting sets args[0] to args[1], or without one removes it.
func changeSetting(ctx context.Context, s *shell, file *config.File, args []string) error {
	key, value := args[0], ""
	if len(args) == 2 {
		value = args[1]
	}
	before, _ := file.Load()
	if _, unknown := before.Get(key); unknown == nil && before.Loosens(key, value) {
		// An agent must not grant itself more in this way, even if it gives its commands a terminal.
		if a, err := s.open(); err != nil {
			return err
		} else if !a.OnPersonsTerminal() {
			return fault.New(fault.Denied, "loosening %s needs a terminal", key).
				WithHint("Run this command in one yourself, or edit %s. The values are allow, ask and deny.", file.Path())
		}
	}
	var err error
	if len(args) == 2 {
		err = file.Set(ctx, key, value)
	} else {
		err = file.Unset(ctx, key)
	}
	if err != nil {
		return err
	}
	after, err := file.Load()
	if err != nil {
		s.explain(fault.From(fmt.Errorf("warning: %w", err)))
	}
	setting, unknown := after.Get(key)
	if unknown != nil {
		return s.print(map[string]any{key: nil}, "Removed "+key+".")
	}
	return s.print(map[string]any{key: setting.Value}, key+" = "+setting.Literal())
}

func completeSetting(_ *cobra.Command, args []string, _ string) (keys []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, setting := range config.Default().Settings() {
			keys = append(keys, setting.Key+"\t"+setting.Doc)
		}
	}
	return keys, cobra.ShellCompDirectiveNoFileComp
}
