package mesh

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func TestTheLastReleaseSharesTheStateFolder(t *testing.T) {
	w := newWorld(t)
	old := testbed.Program(t, "bridge-1.0.0")
	w.Run(w.Command(w.Dir("old"), old, "start")).Exits(0)
	w.Start(w.Command(w.Dir("old"), old, "listen", "--exec", "echo old"))
	w.shell("new").start("listen", "--exec", "echo new")
	unstarted := w.opened("lib", "")
	equal(t, "the old one's answer", w.Bridge(w.Root, "ask", "--to", "old", "who?").Exits(0).Stdout, "old\n")
	equal(t, "the new one's answer", w.Run(w.Command(w.Root, old, "ask", "--to", "new", "who?")).Exits(0).Stdout, "new\n")

	lacks(t, w.Run(w.Command(w.Root, old, "peers")).Exits(0).Stdout, "lib")
	w.Run(w.Command(w.Root, old, "send", "--to", "lib", "from the old one")).Exits(0)
	contains(t, unstarted.waiter().Wait().Exits(2).Stderr, "from the old one")
}

// An upgrade replaces the program under a running client, which keeps its server, its waiter and its list of hooks.
func TestAClientOfTheLastReleaseOutlivesAnUpgrade(t *testing.T) {
	w := newWorld(t)
	old, err := filepath.EvalSymlinks(testbed.Program(t, "bridge-1.0.0"))
	must(t, err)
	plugin := w.Dir("plugin")
	for _, part := range []string{".claude-plugin", "bin", "commands", "hooks"} {
		must(t, os.CopyFS(filepath.Join(plugin, part), os.DirFS(filepath.Join(old, "..", "..", part))))
	}
	binary := w.Dir("plugin/build") + "/bridge"
	must(t, os.Symlink(old, binary))
	api := modelapi.Start(t, (&model{}).respond)
	library, app := claudetty.Start(w.Bed, api, w.Dir("library"), "--plugin-dir", plugin), w.shell("app")
	library.Type("/bridge start")
	library.WaitFor("Bridge active")
	self := w.awaitState("library", "listening")

	must(t, os.Remove(binary))
	must(t, os.Symlink(testbed.Binary(t), binary))
	library.Type("Remember: the port is 8443.")
	library.WaitFor("Noted.")
	w.awaitState("library", "listening")
	note := app.send("library", "a note").ID
	contains(t, api.WaitForText("MESSAGE_ID="+note).NewText, "TYPE=note")
	app.awaitDelivery(note, "delivered")
	equal(t, "who answers", app.answers("library", "port?", "the port is 8443."), self.ID)
	equal(t, "times that the note was shown", count(api, "MESSAGE_ID="+note), 1)
}

func TestInstallingOverTheLastReleaseLosesNothing(t *testing.T) {
	w := newWorld(t)
	oldQuestion := regexp.MustCompile(`MESSAGE_ID=(\S+)\nFROM_ID=.*\nTO_ID=.*\nFROM_PROJECT=.*\nTYPE=query`)
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) modelapi.Reply {
		// The old client's waiter is still the old program, with its longer headers.
		if asked := oldQuestion.FindStringSubmatch(r.NewText); asked != nil {
			return call("mesh_reply", args{"id": asked[1], "text": "8443, says the old one"})
		}
		return modelapi.Reply{}
	}}).respond)
	claudetty.Use(w.Bed, api)
	w.Run(w.Command(w.Root, testbed.Program(t, "bridge-1.0.0"), "install")).Exits(0)
	library := claudetty.Start(w.Bed, api, w.Dir("library"))
	library.Type("/bridge start")
	library.WaitFor("Bridge active")
	library.Type("Remember: the port is 8443.")
	library.WaitFor("Noted.")
	self := w.awaitState("library", "listening")

	w.Bridge(w.Root, "install").Exits(0)
	app := claudetty.Start(w.Bed, api, w.Dir("app"))
	app.Type("Remember: the app is blue.")
	app.WaitFor("Noted.")
	w.awaitState("app", "listening")
	app.Type("ask library port?")
	app.WaitFor("answer from library: 8443, says the old one")
	w.awaitState("library", "listening")
	library.Type("ask app colour?")
	library.WaitFor("About 'colour?': the app is blue.")

	library.Exit()
	w.awaitState("library", "away")
	ops := w.shell("ops")
	waiting := ops.post("library", "still there?")
	claudetty.Start(w.Bed, api, w.Dir("library"), "--continue")
	answer := decode[message](ops.run("wait", "--json", waiting).Exits(0))
	equal(t, "the resumed session's answer", answer.From+" "+answer.Content, self.ID+" About 'still there?': the port is 8443.")
}
