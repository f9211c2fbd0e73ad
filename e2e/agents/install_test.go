package agents

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/agenttty"
)

// snapshot has the time of each file that installing is about, apart from the program's own copy.
func (w *world) snapshot() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(w.Root, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, w.Root)
		ours := strings.Contains(name, "bridge") && !strings.Contains(name, "session-bridge/plugin") && !strings.HasPrefix(path, w.State)
		if err == nil && entry.Type().IsRegular() && (ours || strings.HasSuffix(name, "config.toml")) {
			info, _ := entry.Info()
			files[name] = info.ModTime().String()
		}
		return nil
	})
	return files
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	testbed.Must(t, err)
	return string(data)
}

func TestInstallingLeavesTheUsersSettingsAsTheyWere(t *testing.T) {
	if !testbed.Isolated(t) {
		return
	}
	w := newWorld(t)
	w.Setenv("XDG_DATA_HOME", w.Dir("it's $data"))
	for _, agent := range agenttty.All[1:] {
		w.use(agent, w.shell)
	}
	// Claude Code has tests of its own.
	w.Setenv("PATH", strings.Replace(w.Getenv("PATH"), filepath.Join(testbed.Checkout(), ".tools", "bin")+":", "", 1))
	codex, gemini := w.Root+"/codex home/config.toml", w.Root+"/gemini home/.gemini/settings.json"
	w.Write(codex, "\ufeff"+strings.ReplaceAll(read(t, codex), "\n", "\r\n"))
	own := map[string]string{}
	for _, path := range []string{codex, gemini, w.Root + "/gemini home/.gemini/trustedFolders.json", w.Root + "/xdg config/opencode/opencode.json"} {
		own[path] = read(t, path)
	}
	unchanged := func(paths map[string]string, suffix string) {
		t.Helper()
		for path, was := range paths {
			if now := read(t, path); now != was+suffix {
				t.Errorf("%s has become:\n%s", path, now)
			}
		}
	}

	broken := map[string]string{codex: own[codex], gemini: own[gemini]}
	for path, content := range broken {
		w.Write(path, content+"\n[oops")
	}
	contains(t, w.run("install").Exits(0).Stdout, codex+", line", gemini+" can't be read", "left as it is", "Wrote the plugin for OpenCode")
	unchanged(broken, "\n[oops")
	for path, content := range broken {
		w.Write(path, content)
	}

	contains(t, w.run("install").Exits(0).Stdout, "Added the plugin bridge@bridge to Codex CLI", "hooks wait for your review", "Linked the extension")
	contains(t, read(t, codex), own[codex], "bridge@bridge")
	installed := w.snapshot()
	contains(t, w.run("install", "--agent", "codex").Exits(0).Stdout, "has the plugin already")
	contains(t, w.run("install", "--agent", "gemini").Exits(0).Stdout, "has the extension already")
	if again := w.snapshot(); len(installed) < 10 || !maps.Equal(installed, again) {
		t.Errorf("installing again has changed\n%v\nto\n%v", installed, again)
	}
	contains(t, strings.Join(strings.Fields(w.run("doctor").Stdout), " "),
		"warn codex Codex CLI: the plugin's hooks wait for your review", "ok gemini Gemini CLI 0.72.0, which can't be woken", "ok opencode OpenCode 1.19.5")

	contains(t, w.run("uninstall").Exits(0).Stdout, "Removed the plugin from Codex CLI", "Removed the extension from Gemini CLI", "plugins/bridge.js")
	unchanged(own, "")
	if left := w.snapshot(); len(left) != 1 {
		t.Errorf("more than Codex's settings is left: %v", left)
	}
	contains(t, w.run("install", "--agent", "codec").Exits(2).Stderr, "codex")
}
