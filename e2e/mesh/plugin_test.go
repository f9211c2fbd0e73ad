package mesh

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func TestThePluginValidates(t *testing.T) {
	w := newWorld(t)
	claudetty.Use(w.Bed, modelapi.Start(t, (&model{}).respond))
	for _, target := range []string{".", ".claude-plugin/plugin.json"} {
		contains(t, w.Run(w.Command(testbed.Checkout(), testbed.Program(t, "claude"), "plugin", "validate", target)).Exits(0).Stdout, "Validation passed")
	}
	version := decode[struct{ Version string }](w.Bridge(w.Root, "version", "--json")).Version
	equal(t, "the plugin's version", readObject(filepath.Join(testbed.Checkout(), "plugin.json"))["version"], any(version))
}

// A scripted model can't tell whether these words work, but they must at least name what exists.
func TestThePluginsWordsNameRealToolsAndArguments(t *testing.T) {
	w := newWorld(t)
	arguments := map[string]map[string]any{}
	for _, tool := range decode[[]struct {
		Name        string
		InputSchema struct{ Properties map[string]any }
	}](w.Bridge(w.Root, "tools", "--json")) {
		arguments[tool.Name] = tool.InputSchema.Properties
	}
	toolName := regexp.MustCompile(`\b(?:mesh|editor|edit|code|diagnostics|git|browser|cdp|claude|bridge|terminal|task|test|debug|vscode)_[a-z_]*[a-z]\b`)
	bareWord := regexp.MustCompile("`([a-z][a-zA-Z]*)`")
	codes := " ambiguous timeout unanswered "
	files, _ := filepath.Glob(testbed.Checkout() + "/skills/*/SKILL.md")
	for _, file := range append(files, testbed.Checkout()+"/commands/bridge.md", testbed.Checkout()+"/internal/hooks/actions.md") {
		data, err := os.ReadFile(file)
		must(t, err)
		for _, name := range toolName.FindAllString(string(data), -1) {
			if arguments[name] == nil && !regexp.MustCompile(`_(id|busy|away)$`).MatchString(name) {
				t.Errorf("%s names the tool %s", file, name)
			}
		}
		if !strings.Contains(string(data), "mesh_reply") {
			continue
		}
		// In the mesh's words, a bare word beside a tool is one of its arguments, or an error's code.
		for line := range strings.Lines(string(data)) {
			tools := toolName.FindAllString(line, -1)
			for _, word := range bareWord.FindAllStringSubmatch(line, -1) {
				known := tools == nil || strings.Contains(codes, " "+word[1]+" ")
				for _, tool := range tools {
					known = known || arguments[tool][word[1]] != nil
				}
				if !known {
					t.Errorf("%s gives %v the argument %s", file, tools, word[1])
				}
			}
		}
	}
}

func TestInstallWorksWithoutTheCheckout(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{}).respond)
	claudetty.Use(w.Bed, api)
	testbed.Program(t, "claude")
	w.Setenv("XDG_DATA_HOME", w.Dir("My Data"))
	impostor := w.Dir("sbin") + "/bridge"
	must(t, os.Symlink(testbed.Program(t, "false"), impostor))
	w.Setenv("PATH", filepath.Dir(impostor)+":"+w.Getenv("PATH"))
	download := w.Root + "/download"
	w.Run(w.Command(w.Root, "cp", testbed.Binary(t), download)).Exits(0)

	stale := w.Write("My Data/session-bridge/plugin/skills/old/SKILL.md", "from an earlier release")
	for range 2 {
		contains(t, w.Run(w.Command(w.Root, download, "install")).Exits(0).Stdout, "shadowed on PATH by "+impostor, "Registered")
	}
	equal(t, "stale files", entries(filepath.Dir(stale)), 0)
	must(t, os.Remove(download))
	contains(t, w.Bridge(w.Root, "doctor").Exits(0).Stdout, "ok    plugin", "ok    hooks", "ok    client", "ok    bash plugin")

	library := claudetty.Start(w.Bed, api, w.Dir("library"))
	library.Type("/bridge start")
	w.awaitState("library", "listening")
	app := w.shell("app")
	contains(t, app.run("ask", "installed?").Exits(0).Stdout, "About 'installed?'")
	// An upgrade under a live session leaves it working.
	app.run("install").Exits(0)
	contains(t, app.run("ask", "upgraded?").Exits(0).Stdout, "About 'upgraded?'")
	library.Exit()

	settingsPath := claudetty.ConfigDir(w.Bed) + "/settings.json"
	settings := readObject(settingsPath)
	settings["disableAllHooks"] = true
	w.Write(settingsPath, toJSON(settings))
	w.Write("old/.claude-plugin/marketplace.json", `{"name": "old", "owner": {"name": "tests"}, "plugins": [{"name": "session-bridge", "source": "./"}]}`)
	for _, words := range [][]string{{"marketplace", "add", w.Dir("old")}, {"install", "session-bridge@old"}} {
		w.Run(w.Command(w.Root, testbed.Program(t, "claude"), append([]string{"plugin"}, words...)...)).Exits(0)
	}
	contains(t, app.run("doctor").Exits(1).Stdout, "fail  hooks", "claude plugin uninstall session-bridge@old")

	for range 2 {
		app.run("uninstall").Exits(0)
	}
	lacks(t, w.Run(w.Command(w.Root, testbed.Program(t, "claude"), "plugin", "list", "--json")).Stdout, `"bridge@bridge"`)
	equal(t, "files left", entries(w.Root+"/My Data/session-bridge"), 0)
	equal(t, "the mail that is kept", len(decode[[]message](app.run("log", "--json"))), 4)
}

func TestTheLauncherWithoutItsBinary(t *testing.T) {
	w := newWorld(t)
	data, err := os.ReadFile(testbed.Checkout() + "/bin/bridge")
	must(t, err)
	launcher := w.Write("a plugin/bin/bridge", string(data))
	w.Setenv("PATH", w.Dir("bin")+":/usr/bin:/bin")
	launch := func(stdin string, words ...string) testbed.Result {
		cmd := w.Command(w.Root, "sh", append([]string{launcher}, words...)...)
		cmd.Stdin = strings.NewReader(stdin)
		return w.Run(cmd)
	}
	contains(t, launch("", "mcp").Exits(1).Stderr, "make install")
	var said struct{ SystemMessage string }
	must(t, json.Unmarshal([]byte(launch(`{"hook_event_name":"SessionStart"}`, "hook").Exits(0).Stdout), &said))
	contains(t, said.SystemMessage, "make install")
	equal(t, "other hooks", launch(`{"hook_event_name":"PreToolUse"}`, "hook").Exits(0).Stdout+launch(`{"hook_event_name":"SessionStart"}`, "hook", "--wait").Exits(0).Stdout, "")

	must(t, os.Symlink(testbed.Binary(t), w.Dir("bin")+"/session-bridge"))
	contains(t, launch("", "version").Exits(0).Stdout, "bridge ")
}
