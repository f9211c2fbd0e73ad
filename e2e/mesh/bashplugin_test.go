package mesh

import (
	"crypto/rand"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// bashPlugin is a test double of a session of the bash plugin, with that plugin's habits on disk.
type bashPlugin struct {
	w                *world
	id, name, folder string
}

func randomID(length int) string { return "b" + strings.ToLower(rand.Text()[:length-1]) }

func stamp(ago time.Duration) string {
	return time.Now().Add(-ago).UTC().Format("2006-01-02T15:04:05Z")
}

func (w *world) bashPlugin(name string) *bashPlugin {
	b := &bashPlugin{w, randomID(6), name, w.Dir(name)}
	for _, box := range []string{"inbox", "outbox"} {
		must(w.t, os.MkdirAll(b.path(b.id, box), 0o755))
	}
	// It never renews its heartbeat.
	b.write(b.path(b.id, "manifest.json"), args{
		"sessionId": b.id, "projectName": name, "projectPath": b.folder, "startedAt": stamp(2 * time.Hour), "lastHeartbeat": stamp(2 * time.Hour),
		"status": "active", "capabilities": []string{"query", "context-dump", "conversation"},
	})
	return b
}

func (b *bashPlugin) path(parts ...string) string {
	return filepath.Join(b.w.State, "sessions", filepath.Join(parts...))
}

// write pretty-prints, by way of a temporary file beside the target.
func (b *bashPlugin) write(path string, value args) {
	data, _ := json.MarshalIndent(value, "", "  ")
	temp := strings.TrimSuffix(path, "json") + randomID(6)
	must(b.w.t, os.WriteFile(temp, data, 0o600))
	must(b.w.t, os.Rename(temp, path))
}

func readObject(path string) (object args) {
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &object)
	return object
}

func (b *bashPlugin) send(to, kind, content, inReplyTo string) string {
	id := "msg-" + randomID(12)
	file := args{
		"id": id, "from": b.id, "to": to, "type": kind, "timestamp": stamp(0), "status": "pending", "content": content, "inReplyTo": nil,
		"metadata": args{"urgency": "normal", "fromProject": b.name},
	}
	if inReplyTo != "" {
		file["inReplyTo"] = inReplyTo
	}
	b.write(b.path(to, "inbox", id+".json"), file)
	file["status"] = "sent"
	b.write(b.path(b.id, "outbox", id+".json"), file)
	return id
}

// mail returns the inbox's files of a type, read or not, in the order of their names.
func (b *bashPlugin) mail(kind string) (files []args) {
	paths, _ := filepath.Glob(b.path(b.id, "inbox", "*.json"))
	for _, path := range paths {
		if file := readObject(path); file["type"] == kind || kind == "" {
			files = append(files, file)
		}
	}
	return files
}

// take waits for the first pending file that it wants, and marks that as read in its place.
func (b *bashPlugin) take(wants func(args) bool) (taken args) {
	b.w.t.Helper()
	eventually(b.w.t, "mail for the bash plugin", func() bool {
		for _, taken = range b.mail("") {
			if taken["status"] == "pending" && wants(taken) {
				taken["status"] = "read"
				b.write(b.path(b.id, "inbox", taken["id"].(string)+".json"), taken)
				return true
			}
		}
		return false
	})
	equal(b.w.t, "to, which it replies as", taken["to"], any(b.id))
	equal(b.w.t, "metadata.fromProject is set", taken["metadata"].(args)["fromProject"] != "", true)
	return taken
}

// listen answers a ping with a ping, as its model is told to.
func (b *bashPlugin) listen() args {
	b.w.t.Helper()
	file := b.take(func(args) bool { return true })
	if file["type"] == "ping" {
		b.send(file["from"].(string), "ping", "connected", "")
	}
	return file
}

// receive takes anything with that inReplyTo for the answer.
func (b *bashPlugin) receive(id string) args {
	b.w.t.Helper()
	return b.take(func(file args) bool { return file["inReplyTo"] == id })
}

// cleanup is its SessionEnd hook, in a folder without its pointer file unless that is its own.
func (b *bashPlugin) cleanup(folder string) {
	manifests, _ := filepath.Glob(b.path("*", "manifest.json"))
	for _, path := range manifests {
		manifest := readObject(path)
		if manifest["projectPath"] == folder {
			contacts := map[string]bool{}
			_ = filepath.WalkDir(filepath.Dir(path), func(path string, _ fs.DirEntry, _ error) error {
				if key := map[string]string{"inbox": "from", "outbox": "to"}[filepath.Base(filepath.Dir(path))]; key != "" {
					contacts[readObject(path)[key].(string)] = true
				}
				return nil
			})
			for contact := range contacts {
				b.send(contact, "session-ended", "Session ended", "")
			}
		}
	}
	for _, path := range manifests {
		manifest := readObject(path)
		if manifest["projectPath"] == folder || manifest["lastHeartbeat"].(string) < stamp(30*time.Minute) {
			must(b.w.t, os.RemoveAll(b.path(manifest["sessionId"].(string))))
		}
	}
}

func TestWeAskABashSession(t *testing.T) {
	w := newWorld(t)
	old, app := w.bashPlugin("My Library"), w.shell("app")
	equal(t, "its row", w.peer("My-Library"), session{ID: old.id, Name: "My-Library", Path: old.folder, State: "unknown", Started: true})

	// One ping goes each way, however often either side connects.
	app.run("connect", "my-library").Exits(0)
	app.run("connect", old.id).Exits(0)
	equal(t, "what it hears", old.listen()["type"], "ping")
	old.send(app.ID, "ping", "connected", "")
	app.hearsNothing()
	equal(t, "pings to it", len(old.mail("ping")), 1)

	id := app.post(old.id, "What changed?")
	equal(t, "before it looks", app.stateOf(id), "queued")
	equal(t, "its waiting mail", w.peer("My-Library").Pending, 1)
	equal(t, "what it hears", old.listen()["content"], "What changed?")
	equal(t, "after it has looked", app.stateOf(id), "delivered")
	followUp := old.send(app.ID, "response", "Since which version?", id)
	equal(t, "after it has answered", app.stateOf(id), "answered")
	equal(t, "the answer", app.run("wait", id).Exits(0).Stdout, "Since which version?")
	app.run("reply", followUp, "Since 2.0").Exits(0)
	equal(t, "the answer to its follow-up", old.receive(followUp)["content"], "Since 2.0")

	for _, text := range []string{"1", "2", "3"} {
		app.send(old.id, text)
	}
	for _, text := range []string{"1", "2", "3"} {
		equal(t, "the next note", old.listen()["content"], any(text))
	}

	asking := app.start("ask", "--json", "--timeout", "0", "Still there?")
	old.listen()
	old.cleanup(old.folder)
	equal(t, "kept", *decode[failure](asking.Wait().Exits(4)).Kept, false)
	equal(t, "its farewell", app.listen().Type, "session-ended")
}

func TestABashSessionAsksUs(t *testing.T) {
	w := newWorld(t)
	old, lib := w.bashPlugin("old"), w.startedClient("lib")
	libID := w.peer("lib").ID

	// Its ask finds us by our ping, which comes though nobody listens here.
	old.send(libID, "ping", "connected", "")
	equal(t, "who pings back", old.listen()["from"], any(libID))
	contains(t, lib.OK("mesh_status", nil), "Connected: old", "0 waiting")
	equal(t, "pings to it", len(old.mail("ping")), 1)

	id := old.send(libID, "query", "Why?", "")
	contains(t, lib.OK("mesh_listen", nil), "MESSAGE_ID="+id, "old asks")
	eventually(t, "the reminder", func() bool { return lib.forModel("Stop", nil) != "" })
	lib.hook("Stop", nil)
	equal(t, "inReplyTo of the notice, which it would take for the answer", old.mail("unanswered")[0]["inReplyTo"], nil)
	lib.OK("mesh_reply", args{"id": id, "text": "Because."})
	equal(t, "the answer", old.receive(id)["content"], "Because.")

	lost := old.send(libID, "query", "And?", "")
	lib.OK("mesh_stop", nil)
	returned := old.mail("undeliverable")[0]
	equal(t, "the return", toJSON([]any{returned["inReplyTo"], returned["metadata"].(args)["about"]}), toJSON([]any{nil, lost}))
	equal(t, "farewells", len(old.mail("session-ended")), 1)
}

func TestTheBashPluginsHabitsDoUsNoHarm(t *testing.T) {
	w := newWorld(t)
	old, app, lib := w.bashPlugin("old"), w.shell("app"), w.shell("lib")

	// Its check-inbox marks every session's mail as read, and may bring back a file that we have moved on.
	id := app.send("lib", "once").ID
	path := filepath.Join(w.inbox(lib.ID), id+".json")
	file := readObject(path)
	file["status"] = "read"
	old.write(path, file)
	equal(t, "the state", app.stateOf(id), "queued")
	equal(t, "the note", lib.listen().Content, "once")
	old.write(path, file)
	lib.hearsNothing()

	// Its files have random names, and come in the order in which they were written.
	for i := range 8 {
		sent := old.send(lib.ID, "note", string(rune('a'+i)), "")
		must(t, os.Chtimes(filepath.Join(w.inbox(lib.ID), sent+".json"), time.Time{}, time.Now().Add(time.Duration(i-8)*time.Second)))
	}
	for i := range 8 {
		equal(t, "the next note", lib.listen().Content, string(rune('a'+i)))
	}

	// We never sweep it, and its clean-up never takes ours.
	w.age(40*24*time.Hour, old.path(old.id))
	w.shell("ops")
	equal(t, "after our sweep", w.peer("old").State, "unknown")
	old.cleanup(lib.Path)
	equal(t, "after its sweep", len(w.peers()), 3)
	equal(t, "ours", w.peer("lib").ID, lib.ID)
}
