package claudecode

import (
	"os"
	"path/filepath"
	"testing"
)

func writeSettings(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheMostLocalSettingOnHooksDecides(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	user := writeSettings(t, home+"/settings.json", `{"disableAllHooks": true}`)
	for local, want := range map[string]string{
		`{}`: user, `{"disableAllHooks": false}`: "", `{"disableAllHooks": true}`: project + "/.claude/settings.local.json",
	} {
		writeSettings(t, project+"/.claude/settings.local.json", local)
		if got := HooksDisabledBy(home, project); got != want {
			t.Errorf("with %s: got %q, want %q", local, got, want)
		}
	}
}

func TestOnlyEmptyPluginTablesAreRemoved(t *testing.T) {
	for before, want := range map[string]string{
		"{\n  \"model\": \"opus\",\n  \"enabledPlugins\": {},\n  \"extraKnownMarketplaces\": {}\n}\n": "{\n  \"model\": \"opus\"\n}\n",
		`{"extraKnownMarketplaces": {},"enabledPlugins": {"a@b": true}, "env": {}}`:                   `{"enabledPlugins": {"a@b": true}, "env": {}}`,
		`{"enabledPlugins": {}, oops`: `{"enabledPlugins": {}, oops`,
	} {
		home := t.TempDir()
		path := writeSettings(t, home+"/settings.json", before)
		err := RemoveEmptyPluginTables(home)
		if got, _ := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s has become %s (%v)", before, got, err)
		}
	}
}
