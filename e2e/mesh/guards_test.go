package mesh

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf16"

	"session-bridge/internal/testbed"
)

const day = 24 * time.Hour

// age makes everything under a path look that much older.
func (w *world) age(by time.Duration, root string) {
	w.t.Helper()
	seen := map[uint64]bool{}
	must(w.t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || seen[info.Sys().(*syscall.Stat_t).Ino] {
			return err
		}
		seen[info.Sys().(*syscall.Stat_t).Ino] = true
		return os.Chtimes(path, time.Time{}, info.ModTime().Add(-by))
	}))
}

func (w *world) editManifest(id string, edit func(args)) {
	path := filepath.Join(w.State, "sessions", id, "manifest.json")
	manifest := readObject(path)
	edit(manifest)
	w.Write(path, toJSON(manifest))
}

func entries(folder string) int {
	list, _ := os.ReadDir(folder)
	return len(list)
}

func TestBadFilesAreSetAside(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	inbox := w.inbox(lib.ID)
	secret := w.Write("secret.json", toJSON(args{"from": "x", "type": "note", "content": "secret"}))
	bad := map[string]string{
		"broken": `{"id": "broken", "from`, "empty": "", "garbage": "\xff\x00", "array": "[]", "null": "null", "nobody": `{"type": "note"}`,
		"number": `{"from": "x", "type": "note", "content": 5}`, "path": `{"id": "../../x", "from": "x", "type": "note"}`,
		"header": `{"from": "x", "type": "note\nTYPE=ping"}`, "long": toJSON(args{"from": "x", "type": "note", "content": strings.Repeat("x", 4<<20+1)}), "huge": "",
	}
	for name, content := range bad {
		w.drop(lib.ID, name+".json", content)
	}
	must(t, os.Truncate(inbox+"/huge.json", 5<<30))
	must(t, syscall.Mkfifo(inbox+"/fifo.json", 0o600))
	must(t, os.Symlink(secret, inbox+"/link.json"))
	must(t, os.Mkdir(inbox+"/folder.json", 0o700))
	app.send("lib", "good")
	equal(t, "waiting mail", w.peer("lib").Pending, 1)

	heard := lib.run("listen").Exits(0)
	contains(t, heard.Stdout, "\ngood\n")
	equal(t, "warnings", strings.Count(heard.Stderr, "was set aside"), len(bad)+3)
	contains(t, heard.Stderr, "content must not be of type number")
	equal(t, "files left in the inbox", entries(inbox), 0)
	contains(t, lib.run("status").Stdout, fmt.Sprint(len(bad)+3, " bad files"))
	equal(t, "the link's target is left alone", readObject(secret)["content"], "secret")
}

func TestABrokenManifestHidesNobodyElse(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	app.send("lib", "kept")
	w.Write(w.State+"/sessions/broken/manifest.json", `{"sessionId": "broken", "projectPath": "a"b"}`)
	w.Write(w.State+"/sessions/stray", "")
	w.Write(w.State+"/sessions/"+lib.ID+"/manifest.json", "{")
	listed := app.run("peers").Exits(0)
	contains(t, listed.Stdout, app.ID, lib.ID)
	contains(t, listed.Stderr, "sessions/broken/manifest.json")
	equal(t, "the mail of the session that was repaired", lib.listen().Content, "kept")
	contains(t, app.run("doctor").Stdout, "warn  manifests", "restored from its copy")
}

func TestMessageFilesReadTheSameHoweverTheyAreWritten(t *testing.T) {
	const clean = `{"id":"ID","from":"abc123","to":"TO","type":"query","timestamp":"2026-01-02T03:04:05Z","status":"pending","content":"héllo\n","inReplyTo":null,"metadata":{"urgency":"normal","fromProject":"old"}}`
	w := newWorld(t)
	lib := w.shell("lib")
	pretty := strings.NewReplacer(`,"`, ",\n  \"", `":`, `": `).Replace(clean) + "\n"
	without := func(parts ...string) (text string) {
		text = clean
		for _, part := range parts {
			text = strings.Replace(text, part, "", 1)
		}
		return text
	}
	want := ""
	for i, variant := range []string{
		clean, "\ufeff" + clean, pretty, strings.ReplaceAll(pretty, "\n", "\r\n"), strings.Replace(clean, "é", `\u00e9`, 1),
		strings.Replace(clean, `"type"`, `"thread":{"n":[1]},"type"`, 1), strings.Replace(clean, "null", `""`, 1),
		without(`"id":"ID",`, `"to":"TO",`, `"status":"pending",`, `"inReplyTo":null,`, `"urgency":"normal",`), strings.Replace(clean, "query", "Query ", 1), "UTF-16" + clean,
	} {
		id := fmt.Sprint("msg-", i)
		variant = strings.NewReplacer("ID", id, "TO", lib.ID).Replace(variant)
		if text, wide := strings.CutPrefix(variant, "UTF-16"); wide {
			variant = "\xff\xfe"
			for _, unit := range utf16.Encode([]rune(text)) {
				variant += string([]byte{byte(unit), byte(unit >> 8)})
			}
		}
		w.drop(lib.ID, id+".json", variant)
		got := strings.Replace(lib.run("listen", "--json", "--timeout", "1ms").Exits(0).Stdout, id, "ID", 1)
		if i == 0 {
			want = got
			equal(t, "the clean one", got, strings.Replace(clean, "TO", lib.ID, 1)+"\n")
		}
		equal(t, fmt.Sprint("variant ", i), got, want)
	}
	// The id counts, and not the file's name.
	w.drop(lib.ID, "my note.json", strings.Replace(clean, "ID", "msg-named", 1))
	equal(t, "the state", lib.stateOf(lib.listen().ID), "delivered")
}

func TestMailArrivesWithoutFileEvents(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	app.run("config", "watch", "poll").Exits(0)
	lib.start("listen", "--exec", "cat")
	w.awaitState("lib", "listening")
	equal(t, "the answer", app.run("ask", "echo").Exits(0).Stdout, "echo")
}

func TestLivenessIsNeverGuessed(t *testing.T) {
	w := newWorld(t)
	app := w.shell("app")
	w.startedClient("live")
	for name, edit := range map[string]func(client args){
		"container": func(client args) { client["namespace"] = "pid:[1]" },
		"far":       func(client args) { client["host"], client["boot"] = "elsewhere", "other" },
		"reused":    func(client args) { client["pid"] = os.Getpid() },
	} {
		w.mcp(name).Kill()
		w.editManifest(w.peer(name).ID, func(manifest args) { edit(manifest["client"].(args)) })
	}
	equal(t, "with its pid reused", w.peer("reused").State, "away")
	w.age(8*day, w.State)
	app.run("start").Exits(0)
	for name, state := range map[string]string{"live": "idle", "container": "unknown", "far": "unknown", "reused": ""} {
		equal(t, name, w.peer(name).State, state)
	}
	app.run("ask", "--to", "far", "--timeout", "0.3", "hello").Exits(3)
}

func TestUnusedSessionsExpireAndHistoryIsPruned(t *testing.T) {
	w := newWorld(t)
	app, shell := w.shell("app"), w.shell("shell")
	w.mcp("away").Kill()
	listener := w.shell("listener")
	listener.start("listen", "--follow")
	w.awaitState("listener", "listening")
	ids := []string{app.post("away", "to the away one"), app.send("shell", "to the shell").ID}
	contains(t, app.run("peers").Stdout, "away")

	w.age(6*day, w.State)
	app.run("start").Exits(0)
	equal(t, "sessions after 6 days", len(w.peers()), 4)
	w.age(2*day, w.State)
	app.run("start").Exits(0)
	equal(t, "sessions after 8 days", len(w.peers()), 2)
	for _, id := range ids {
		equal(t, "the state", app.stateOf(id), "undeliverable")
		equal(t, "the reason", app.listen().Metadata["reason"], "expired")
	}

	equal(t, "history", len(decode[[]message](app.run("log", "--json"))), 4)
	app.run("config", "historyDays", "5").Exits(0)
	app.run("start").Exits(0)
	equal(t, "history of 5 days", len(decode[[]message](app.run("log", "--json"))), 2)

	// Waiting mail is never pruned. A stopped session goes with the last of its history.
	listener.send("app", "waiting")
	oldAudit := w.Write(w.State+"/audit/2020-01-01.jsonl", "{}\n")
	copyPath := w.State + "/history/" + shell.ID + "/manifest.json"
	stopped := readObject(copyPath)
	stopped["stoppedAt"] = stamp(40 * day)
	w.Write(copyPath, toJSON(stopped))
	w.age(40*day, w.State)
	app.run("start").Exits(0)
	equal(t, "what is left", toJSON(decode[[]struct{ Content string }](app.run("log", "--json"))), `[{"Content":"waiting"}]`)
	equal(t, "files left", entries(filepath.Dir(copyPath)), 0)
	if _, err := os.Stat(oldAudit); err == nil {
		t.Fatal("the old audit log is still there")
	}
}

func TestAFailedSendOrPrintLosesNothing(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	inShell := func(s shell, script string) testbed.Result {
		return w.Run(w.Command(s.Path, "sh", "-c", script, testbed.Binary(t)))
	}
	// A limit on file size fails a write as a full disk does.
	contains(t, inShell(app, `ulimit -f 8; yes | head -c 100000 | "$0" send --to lib -`).Exits(1).Stderr, "no room")
	equal(t, "temporary files", entries(w.State+"/tmp"), 0)
	equal(t, "the log", app.run("log", "--json").Stdout, "[]\n")

	id := app.send("lib", strings.Repeat("x", 1<<20)).ID
	reader, closed, err := os.Pipe()
	must(t, err)
	defer closed.Close()
	must(t, reader.Close())
	cmd := w.Command(lib.Path, testbed.Binary(t), "listen")
	cmd.Stdout = closed
	contains(t, w.Run(cmd).Exits(1).Stderr, "could not be printed")
	equal(t, "after a closed stdout", app.stateOf(id), "queued")
	lacks(t, inShell(lib, `"$0" listen | head -c 300`).Stdout, "REDELIVERED")
	equal(t, "after a reader that saw a part", lib.listen().Redelivered, true)
}

func TestAQuestionThatKillsItsReadersGoesBack(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	asking := app.start("ask", "--json", "--timeout", "0", "poison")
	for range 4 {
		lib.start("listen", "--exec", "echo >> tries; kill -9 $PPID").Wait().Exits(-1)
	}
	equal(t, "the error", decode[failure](asking.Wait().Exits(1)).Error.Code, "undeliverable")
	tries, _ := os.ReadFile(lib.Path + "/tries")
	equal(t, "tries", len(tries), 4)

	// A listener that ends in good order has delivered for good.
	following := lib.start("listen", "--follow")
	app.awaitDelivery(app.post("lib", "seen"), "delivered")
	must(t, following.Cmd.Process.Signal(syscall.SIGTERM))
	following.Wait().Exits(0)
	lib.hearsNothing()
}
