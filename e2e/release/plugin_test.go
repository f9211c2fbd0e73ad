package release

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// joinsAndReads is a model that starts the session library, or reads a file, when it is told to.
func joinsAndReads(r modelapi.Request) modelapi.Reply {
	switch {
	case len(r.Results) > 0:
		return modelapi.Say("Finished.")
	case r.Brings("join the mesh"):
		return modelapi.Call(toolPrefix+"mesh_start", args{"name": "library"})
	case r.Brings("read the notes"):
		return modelapi.Call("Read", args{"file_path": "notes.txt"})
	}
	return modelapi.Say("Noted.")
}

func TestAPluginWithoutRunBitsWorksAndGoesQuietWhenUninstalled(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	api := modelapi.Start(t, joinsAndReads)
	claudetty.Use(bed, api)
	data := bed.Dir(`My "$Data"`)
	bed.Setenv("XDG_DATA_HOME", data)
	bed.Setenv("PATH", filepath.Dir(testbed.Program(t, "tmux"))+":/usr/bin:/bin")
	bed.Setenv("BRIDGE_CLAUDE", testbed.Program(t, "claude"))
	bed.Bridge(bed.Root, "install").Exits(0)
	testbed.Must(t, filepath.WalkDir(data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.Chmod(path, 0o644)
	}))

	library := claudetty.Start(bed, api, filepath.Dir(bed.Write("library/notes.txt", "the notes")))
	library.Type("join the mesh")
	library.WaitFor("Finished.")
	app := bed.Dir("app")
	bed.Bridge(app, "send", "--to", "library", "a note for a live session").Exits(0)
	api.WaitForText("a note for a live session")
	testbed.Lacks(t, library.WaitFor("Noted."), "hook failed", "too old")
	testbed.Contains(t, bed.Bridge(app, "doctor").Stdout, "ok    plugin")

	unstarted := claudetty.Start(bed, api, filepath.Dir(bed.Write("unstarted/notes.txt", "more notes")))
	listed := func() string { return bed.Bridge(app, "peers", "--all").Exits(0).Stdout }
	testbed.Eventually(t, "the second client to be listed", func() bool { return strings.Contains(listed(), "unstarted") })
	testbed.Contains(t, bed.Bridge(app, "uninstall").Exits(0).Stdout, "keep any mail: library", "Restart")
	bed.Bridge(app, "ask", "--to", "library", "still there?").Exits(4)
	library.Type("read the notes")
	screen := library.WaitUntil("the turn's end", func(screen string) bool { return strings.Count(screen, "Finished.") == 2 })
	testbed.Lacks(t, screen, "hook failed", "hook reported", "blocked by hook")
	unstarted.Type("read the notes too")
	testbed.Lacks(t, unstarted.WaitFor("Finished."), "hook failed")
	testbed.Lacks(t, api.WaitForText("read the notes").Text, "still there?")
	testbed.Lacks(t, listed(), "unstarted", "listening")

	bed.Bridge(app, "install").Exits(0)
	library.Type("back again")
	api.WaitForText("still there?")

	library.Exit()
	unstarted.Exit()
	bed.Bridge(app, "uninstall").Exits(0)
	if left, _ := os.ReadDir(data + "/session-bridge"); len(left) > 0 {
		t.Errorf("with no client running, uninstall has left %v", left)
	}
}

// Before 2.1.139 the client drops a hook's args, and before 2.1.269 it does not say whether a person attends.
func TestHooksNeedNoArgsAndNameTheOldestClient(t *testing.T) {
	bed := testbed.New(t)
	var file struct {
		Hooks map[string][]struct {
			Hooks []struct {
				Command string
				Args    []string
			}
		}
	}
	data, err := os.ReadFile(testbed.Checkout() + "/hooks/hooks.json")
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(data, &file))
	run := func(command, event, root string, env ...string) testbed.Result {
		cmd := bed.Command(bed.Dir("project"), "sh", "-c", command)
		cmd.Env = bed.Env(append(env, "CLAUDE_PLUGIN_ROOT="+root)...)
		cmd.Stdin = strings.NewReader(`{"hook_event_name":"` + event + `","source":"startup","session_id":"one"}`)
		return bed.Run(cmd).Exits(0)
	}
	for event, rules := range file.Hooks {
		for _, rule := range rules {
			for _, hook := range rule.Hooks {
				if hook.Command == "" {
					continue
				}
				if gone := run(hook.Command, event, bed.Root+"/uninstalled"); hook.Args != nil || gone.Stdout+gone.Stderr != "" {
					t.Errorf("a hook of %s has the args %q, and without the plugin says %+v", event, hook.Args, gone)
				}
			}
		}
	}
	start := file.Hooks["SessionStart"][0].Hooks[0].Command
	var said struct{ SystemMessage string }
	run(start, "SessionStart", testbed.PluginDir(t)).JSON(&said)
	testbed.Contains(t, said.SystemMessage, "2.1.269", "claude update")
	testbed.Lacks(t, run(start, "SessionStart", testbed.PluginDir(t), "CLAUDE_CODE_SESSION_ATTENDED=0").Stdout, "2.1.269")
}
