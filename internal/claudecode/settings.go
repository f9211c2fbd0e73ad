package claudecode

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"session-bridge/internal/gitdir"
	"session-bridge/internal/text"
)

// ReadTools are the client's own tools that read and search files.
func ReadTools() []string { return []string{"Read", "Glob", "Grep"} }

// EditTools are the client's own tools that change a file.
func EditTools() []string { return []string{"Edit", "Write", "NotebookEdit"} }

// GuardSettings run `bridge hook` before each edit, for a client that may not have the plugin. self is our program.
func GuardSettings(self string) Object {
	guard := Object{"type": "command", "command": self, "args": []string{"hook"}}
	rule := Object{"matcher": strings.Join(EditTools(), "|"), "hooks": []Object{guard}}
	return Object{"hooks": Object{"PreToolUse": []Object{rule}}}
}

// ReadOnlySettings run no hook, keep reads inside the working directory, and add the deny rules.
func ReadOnlySettings(deny ...string) Object {
	permissions := Object{"blockReadsOutsideWorkingDirectories": true, "deny": append([]string{}, deny...)}
	return Object{"disableAllHooks": true, "permissions": permissions}
}

// HooksDisabledBy returns the settings file that turns every hook off in a folder, or "".
func HooksDisabledBy(configDir, folder string) string {
	for _, path := range slices.Backward(append([]string{filepath.Join(configDir, "settings.json")}, projectSettings(folder)...)) {
		// The most local file that says anything decides.
		if disabled := readSettings(path).DisableAllHooks; disabled != nil && *disabled {
			return path
		} else if disabled != nil {
			break
		}
	}
	return ""
}

// RemoveEmptyPluginTables removes from the user's settings the two tables that the client's commands leave behind, if they are empty.
func RemoveEmptyPluginTables(configDir string) error {
	path := filepath.Join(configDir, "settings.json")
	data, _ := os.ReadFile(path)
	settings, err := hujson.Parse(data)
	object, isObject := settings.Value.(*hujson.Object)
	if err != nil || !isObject {
		return nil //nolint:nilerr // The client has not written to such a file either.
	}
	before := len(object.Members)
	object.Members = slices.DeleteFunc(object.Members, func(member hujson.ObjectMember) bool {
		name := member.Name.Value.(hujson.Literal).String()
		table, isTable := member.Value.Value.(*hujson.Object)
		return (name == "enabledPlugins" || name == "extraKnownMarketplaces") && isTable && len(table.Members) == 0
	})
	if len(object.Members) == before {
		return nil
	}
	return os.WriteFile(path, settings.Pack(), 0o600)
}

// ProjectRestrictions returns the deny and ask rules on reading in the
// project's settings. Nobody can be asked, so both deny.
func ProjectRestrictions(workspace string) (rules []string) {
	folders := []string{workspace}
	if root := gitdir.Root(workspace); root != "" && root != workspace {
		folders = append(folders, root)
	}
	for _, folder := range folders {
		for _, path := range projectSettings(folder) {
			permissions := readSettings(path).Permissions
			for _, rule := range append(permissions.Deny, permissions.Ask...) {
				if tool, _, _ := strings.Cut(rule, "("); slices.Contains(ReadTools(), tool) {
					rules = append(rules, anchor(rule, strings.TrimPrefix(workspace, folder)))
				}
			}
		}
	}
	return rules
}

func projectSettings(folder string) []string {
	return []string{filepath.Join(folder, ".claude/settings.json"), filepath.Join(folder, ".claude/settings.local.json")}
}

type settingsFile struct {
	DisableAllHooks *bool
	Permissions     struct{ Deny, Ask []string }
}

// readSettings takes a file that is not valid as empty, as Claude Code does.
func readSettings(path string) (settings settingsFile) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= 2<<20 {
		data, _ := os.ReadFile(path)
		_ = json.Unmarshal(text.FromFile(data), &settings)
	}
	return settings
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
