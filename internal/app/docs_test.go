package app

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/config"
	"session-bridge/internal/testbed"
	"session-bridge/internal/tool"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

func allTools(t *testing.T) []*tool.Tool {
	bed := testbed.New(t)
	a, err := New(Options{Getenv: bed.Getenv, Folder: bed.Dir("project")})
	testbed.Must(t, err)
	return a.Runner().Tools
}

func TestGeneratedDocs(t *testing.T) {
	for name, want := range map[string]string{"tools.md": toolsPage(allTools(t)), "settings.md": settingsPage()} {
		path := filepath.Join(testbed.Checkout(), "docs", name)
		if *update {
			testbed.Must(t, os.WriteFile(path, []byte(want), 0o644))
		}
		if have, _ := os.ReadFile(path); string(have) != want {
			t.Errorf("docs/%s is out of date; run `make docs`", name)
		}
	}
}

func TestEveryFamilyCanBeDenied(t *testing.T) {
	for _, declared := range allTools(t) {
		if _, err := config.Default().Get("permissions." + declared.Family); err != nil {
			t.Errorf("config.Permissions has no field for the family of %s", declared.Name)
		}
	}
}

func row(cells ...string) string {
	for i := range cells {
		cells[i] = strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;").Replace(cells[i])
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func toolsPage(tools []*tool.Tool) string {
	page := "# Tools\n\n<!-- Written by `make docs` from the tools' declarations. -->\n\n" +
		"`bridge mcp` serves these tools, and `bridge call TOOL` runs one. `bridge tools TOOL` also lists the keys of its JSON result. [Security](security.md) explains tiers and share groups.\n"
	var families []string
	sections := map[string]string{}
	for _, t := range tools {
		if sections[t.Family] == "" {
			families = append(families, t.Family)
		}
		section := fmt.Sprintf("\n### %s\n\n%s\n\nTier: %s.", t.Name, t.Summary, t.Tier)
		if t.Group != "" {
			section += fmt.Sprintf(" Share group: %s.", t.Group)
		}
		section += "\n"
		for i, parameter := range t.Parameters() {
			if i == 0 {
				section += "\n| Argument | Takes | Meaning |\n|---|---|---|\n"
			}
			section += row("`"+parameter.Name+"`", parameter.Takes, parameter.Description)
		}
		sections[t.Family] += section
	}
	for _, family := range families {
		page += "\n## The " + family + " family\n" + sections[family]
	}
	return page
}

func settingsPage() string {
	page := "# Settings\n\n<!-- Written by `make docs` from the settings' declarations. -->\n\n" +
		"Settings are optional, and live in `config.toml` in the state folder (`BRIDGE_DIR`, by default `~/.claude/session-bridge`). " +
		"No file of a project is read for settings.\n\n" +
		"    bridge config                     # show all\n    bridge config autoStart true      # set one\n    bridge config --unset autoStart   # back to the default\n\n" +
		"An unknown key is named with its line, and ignored. A bad value, or an unknown key under `permissions`, stops every tool until it is corrected.\n\n" +
		"| Key | Default | Takes | Meaning |\n|---|---|---|---|\n"
	for _, setting := range config.Default().Settings() {
		value := "`" + setting.Literal() + "`"
		if setting.Literal() == `""` {
			value = "unset"
		}
		page += row("`"+setting.Key+"`", value, setting.Takes, setting.Doc)
	}
	return page
}
