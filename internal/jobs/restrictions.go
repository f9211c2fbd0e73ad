package jobs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"session-bridge/internal/gitdir"
	"session-bridge/internal/text"
)

// projectRestrictions returns the deny and ask rules on reading in the
// project's settings. Nobody can be asked, so both deny.
func projectRestrictions(workspace string) []string {
	rules := []string{}
	folders := []string{workspace}
	if root := gitdir.Root(workspace); root != "" && root != workspace {
		folders = append(folders, root)
	}
	for _, folder := range folders {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			for _, rule := range restrictionsIn(filepath.Join(folder, ".claude", name)) {
				rules = append(rules, anchor(rule, strings.TrimPrefix(workspace, folder)))
			}
		}
	}
	return rules
}

// restrictionsIn skips a file that is not valid, as Claude Code does.
func restrictionsIn(path string) []string {
	var settings struct{ Permissions struct{ Deny, Ask []string } }
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 2<<20 {
		return nil
	}
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(text.FromFile(data), &settings)
	var rules []string
	for _, rule := range append(settings.Permissions.Deny, settings.Permissions.Ask...) {
		if tool, _, _ := strings.Cut(rule, "("); tool == "Read" || tool == "Glob" || tool == "Grep" {
			rules = append(rules, rule)
		}
	}
	return rules
}

// anchor rewrites a rule such as Read(/secrets/**), whose path starts at its
// file's project, to start at the working directory, which lies below that.
func anchor(rule, below string) string {
	tool, path, ok := strings.Cut(rule, "(/")
	if !ok || strings.HasPrefix(path, "/") {
		return rule
	}
	return tool + "(./" + strings.TrimPrefix(path, strings.TrimPrefix(below+"/", "/"))
}
