package mesh

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/testbed"
)

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestStdinFollowsTheTextOrIsWarnedOf(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	equal(t, "stderr", app.pipe("FAIL\r\n", "send", "--to", "lib", "Why", "this?", "-").Exits(0).Stderr, "")
	equal(t, "the text", lib.listen().Content, "Why this?\n\nFAIL\r\n")
	send := testbed.Binary(t) + " send --to lib why"
	for line, warned := range map[string]bool{
		"echo log | " + send: true, "(" + send + ") < " + w.Write("log", "x"): true, send + " < /dev/null": false,
		// The writer has not ended, and has yet to write.
		"mkfifo f; exec 3<>f; " + send + " < f": true,
	} {
		stderr := w.Run(w.Command(app.Path, "sh", "-c", line)).Exits(0).Stderr
		equal(t, "a warning for "+line, strings.Contains(stderr, "stdin is ignored"), warned)
	}
}

func TestAttachmentsAreCopiesThatGoWithTheirMessage(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	first, second := w.Write("elsewhere/out.log", "first"), w.Write("app/OUT.log", "second")
	odd := w.Write("app/a\nb\\c", "")
	sent := decode[message](app.run("send", "--json", "--to", "lib", "--attach", first, "--attach", "OUT.log", "--attach", odd, "logs").Exits(0))
	must(t, os.WriteFile(second, []byte("changed"), 0o600))
	got := lib.listen()
	equal(t, "the text", got.Content, "logs")
	equal(t, "the attachments", toJSON(got.Attachments), toJSON(sent.Attachments))
	var seen []string
	for _, each := range got.Attachments {
		seen = append(seen, fmt.Sprint(each.Name, ":", each.Bytes, ":", content(t, each.Path)))
	}
	equal(t, "the files", strings.Join(seen, " "), "out.log:5:first OUT-2.log:6:second a_b_c:0:")
	contains(t, lib.run("log", got.ID).Exits(0).Stdout, "ATTACHMENT="+got.Attachments[0].Path+"\n")

	// Mail that waits keeps its files, however old it is.
	waiting := decode[message](app.run("send", "--json", "--to", "lib", "--attach", first, "waits").Exits(0))
	withdrawn := decode[message](app.run("send", "--json", "--to", "lib", "--attach", first, "never mind").Exits(0))
	app.run("withdraw", withdrawn.ID).Exits(0)
	app.run("config", "expireDays", "100").Exits(0)
	w.age(40*24*time.Hour, w.State)
	app.run("start").Exits(0)
	equal(t, "messages with files", entries(filepath.Dir(filepath.Dir(got.Attachments[0].Path))), 1)
	equal(t, "the waiting file", content(t, waiting.Attachments[0].Path), "first")
	equal(t, "temporary files", entries(w.State+"/tmp"), 0)
}

func TestBadAttachmentsAreRefusedBeforeAnythingIsSent(t *testing.T) {
	w := newWorld(t)
	app, lib, model := w.shell("app"), w.shell("lib"), w.mcp("app")
	half := w.Write("app/half", "")
	must(t, os.Truncate(half, 32<<20+1))
	must(t, syscall.Mkfifo(app.Path+"/pipe", 0o600))
	for file, why := range map[string]string{"missing": "there is no file", ".": "is a folder", "pipe": "a pipe", "half": "64 MiB"} {
		contains(t, app.run("send", "--to", "lib", "--attach", half, "--attach", file, "x").Exits(1).Stderr, why, "Nothing was sent")
	}
	must(t, os.Symlink(w.Write("outside", "x"), app.Path+"/link"))
	for _, file := range []string{w.Write("app/.env", "KEY=1"), "../outside", "link"} {
		model.Fails("mesh_send", args{"peer": "lib", "text": "x", "attach": []string{file}}, "denied")
		app.run("call", "mesh_send", toJSON(args{"peer": "lib", "text": "x", "attach": []string{file}})).Exits(1)
	}
	lib.hearsNothing()

	// Another program's message can't point at a file of its choice.
	bash := w.bashPlugin("old")
	for i, name := range []string{"../../manifest.json", "passwd"} {
		bash.write(fmt.Sprintf("%s/m%d.json", w.inbox(lib.ID), i), args{"from": bash.id, "type": "note", "attachments": []args{{"name": name, "path": "/etc/passwd"}}})
	}
	equal(t, "attachments of the first", len(lib.listen().Attachments), 0)
	contains(t, lib.listen().Attachments[0].Path, w.State+"/history/"+lib.ID+"/attachments/m1/passwd")
	lib.hearsNothing()
}

func TestAModelReadsAttachmentsAndBothEndsOfALongText(t *testing.T) {
	w := newWorld(t)
	lib, app := w.startedClient("lib"), w.mcp("app")
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	log := "START\n" + strings.Repeat("ünit ok\n", 8000) + "VERDICT"
	files := []string{w.Write(w.State+"/browser/screenshots/shot.png", picture.String()), w.Write("app/test.log", log), w.Write("app/core", "\x00\x01")}
	app.OK("mesh_send", args{"peer": "lib", "text": log, "attach": files})

	wake := lib.waiter().Wait().Exits(2).Stderr
	contains(t, wake, "\nSTART\n", "It ends with:", "VERDICT\n", `"shot.png"`)
	equal(t, "within a wake's limit", len(wake) < 30_000, true)
	id := idIn(t, wake)
	shot := lib.Call("mesh_log", args{"id": id, "attachment": "shot.png"})
	contains(t, toJSON(shot.Content), "image/png")
	contains(t, lib.OK("mesh_log", args{"id": id, "attachment": "core"}), "no UTF-8 text")
	contains(t, lib.Fails("mesh_log", args{"id": id, "attachment": "../manifest.json"}, "not_found"), "test.log")

	read := ""
	for more := true; more; {
		page := lib.OK("mesh_log", args{"id": id, "attachment": "test.log", "offset": len(read)})
		more = strings.Contains(page, "The next page")
		end := len(log)
		if _, offset, _ := strings.Cut(page, "has offset "); more {
			_, _ = fmt.Sscanf(offset, "%d,", &end)
		}
		contains(t, page, log[len(read):end])
		read = log[:end]
	}
	equal(t, "all pages", read, log)
}

func TestOlderPeersGetSomethingSensible(t *testing.T) {
	w := newWorld(t)
	release := testbed.Program(t, "bridge-1.0.0")
	old := func(words ...string) string { return w.Run(w.Command(w.Dir("old"), release, words...)).Exits(0).Stdout }
	old("start")
	app, bash, file := w.shell("app"), w.bashPlugin("bash"), w.Write("app/shot.png", "picture")
	readers := map[string]func() string{
		"old":  func() string { return old("listen", "--timeout", "30") },
		"bash": func() string { return bash.take(func(args) bool { return true })["content"].(string) },
	}
	for name, read := range readers {
		sent := decode[message](app.run("send", "--json", "--quiet", "--to", name, "--attach", file, "Look").Exits(0))
		contains(t, read(), "Look\n\nAttached: "+sent.Attachments[0].Path)
		equal(t, "the file", content(t, sent.Attachments[0].Path), "picture")

		question := app.post(name, "Which port?")
		read()
		app.run("withdraw", question).Exits(0)
		contains(t, read(), "app has withdrawn this question", "Which port?")
		equal(t, "the state", app.stateOf(question), "withdrawn")
	}
	app.run("withdraw", app.post("old", "never mind")).Exits(0)
	w.Run(w.Command(w.Dir("old"), release, "listen", "--timeout", "1ms")).Exits(3)
	contains(t, app.run("withdraw", app.send("bash", "note").ID).Exits(1).Stderr, "may have it already")
	contains(t, app.run("watch", "bash").Exits(1).Stderr, "doesn't show what it is doing")
	equal(t, "the event of an old session", decode[watched](app.run("watch", "old", "--json").Exits(0)).Event, "finished")
}
