package mesh

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/filelock"
	"session-bridge/internal/testbed"
)

// unreadListener starts `listen --follow` with a stdout that nobody reads.
func (s shell) unreadListener(binary string) *testbed.Process {
	cmd := s.w.Command(s.Path, binary, "listen", "--follow")
	reader, writer, err := os.Pipe()
	must(s.w.t, err)
	s.w.t.Cleanup(func() { _ = reader.Close() })
	defer writer.Close()
	cmd.Stdout = writer
	return s.w.Start(cmd)
}

func TestAStuckReaderHoldsUpOnlyItsOwnMessage(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	large := app.send("lib", strings.Repeat("x", 200_000)).ID
	listener := lib.unreadListener(testbed.Binary(t))
	eventually(t, "the reader to take the note", func() bool { return entries(w.State+"/sessions/"+lib.ID+"/taken") == 1 })
	other := app.post("lib", "why?")

	pid := listener.Cmd.Process.Pid
	contains(t, lib.run("stop").Exits(0).Stdout, "Sent back undelivered: 1 message", fmt.Sprintf("process %d (bridge listen) is stuck writing out %s", pid, large), fmt.Sprint("kill ", pid))
	contains(t, app.run("wait", other).Exits(4).Stderr, "has stopped")
	w.shell("next")
	equal(t, "the state of the stuck note", app.stateOf(large), "queued")
	listener.Kill()
	app.run("start").Exits(0)
	equal(t, "its state once the reader has gone", app.stateOf(large), "undeliverable")
}

func TestASuspendedHolderOfTheRegistryIsNamed(t *testing.T) {
	w := newWorld(t)
	app := w.shell("app")
	w.shell("lib")
	var holder *testbed.Process
	eventually(t, "a start to be suspended with the lock", func() bool {
		holder = w.StartBridge(w.Dir("slow"), "start")
		for !holder.Ended() && !filelockHeld(w) {
		}
		_ = holder.Cmd.Process.Signal(syscall.SIGSTOP)
		eventually(t, "the signal to act", func() bool {
			return holder.Ended() || strings.HasPrefix(w.Run(w.Command(w.Root, "ps", "-o", "stat=", "-p", fmt.Sprint(holder.Cmd.Process.Pid))).Stdout, "T")
		})
		held := !holder.Ended() && filelockHeld(w)
		if !held {
			holder.Kill()
		}
		return held
	})
	pid := holder.Cmd.Process.Pid
	contains(t, w.Bridge(w.Dir("next"), "start").Exits(3).Stderr, fmt.Sprintf("process %d (bridge start) holds a lock", pid), fmt.Sprint("kill -CONT ", pid))
	app.send("lib", "Mail needs no such lock.")
	must(t, holder.Cmd.Process.Signal(syscall.SIGCONT))
	w.shell("next")
}

func filelockHeld(w *world) bool { return filelock.Held(w.State+"/lock", "registry") }

func TestDamagedIndexesAreMendedFromTheManifests(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"emptied": func(path string) error { return os.Truncate(path, 0) }, "deleted": os.Remove,
		"garbled": func(path string) error { return os.WriteFile(path, []byte("\x00\x00../x"), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			lib, app := w.shell("lib"), w.shell("app")
			w.startedClient("agent").Kill()
			agent := w.peer("agent").ID
			damageAll := func() {
				for _, pattern := range []string{"names/*", "conversations/*", "folders/*/" + lib.ID} {
					paths, _ := filepath.Glob(w.State + "/" + pattern)
					for _, path := range paths {
						must(t, damage(path))
					}
				}
			}
			damageAll()
			equal(t, "the recipient", app.send("lib", "there?").To, lib.ID)
			equal(t, "its entry", content(t, w.State+"/names/lib.id"), lib.ID+"\n")
			damageAll()
			contains(t, w.Bridge(w.Dir("other"), "start", "--name", "lib").Exits(1).Stderr, "taken by "+lib.ID)
			equal(t, "the folder's session", lib.run("id").Exits(0).Stdout, lib.ID+"\n")
			contains(t, w.client("elsewhere", "conversation-of-agent").hook("SessionStart", args{"source": "resume"}), agent)
		})
	}
}

func TestNothingOpenIsPruned(t *testing.T) {
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	app.run("config", "expireDays", "1000").Exits(0)
	sweep := func() {
		w.age(40*24*time.Hour, w.State)
		w.Bridge(w.Dir("third"), "start").Exits(0)
	}
	question := app.post("lib", "why?")
	sweep()
	equal(t, "the question", lib.listen().ID, question)
	sweep()
	lib.run("reply", question, "because").Exits(0)
	sweep()
	equal(t, "the answer", app.run("wait", question).Exits(0).Stdout, "because")
	w.Bridge(w.Dir("third"), "start").Exits(0)
	equal(t, "the state after its delivery", app.stateOf(question), "answered")
	sweep()
	equal(t, "what is left at last", len(decode[[]message](app.run("log", "--all", "--json"))), 0)
}

func TestARunawaySenderIsRefused(t *testing.T) {
	w := newWorld(t)
	lib, app := w.shell("lib"), w.mcp("app")
	lib.run("config", "inboxLimit", "100").Exits(0)
	note := args{"peer": "lib", "text": "again"}
	app.OK("mesh_send", args{"peer": "lib", "text": strings.Repeat("x", 1<<20)})
	for range 89 {
		app.OK("mesh_send", note)
	}
	contains(t, app.Fails("mesh_send", note, "inbox_full"), "lib ("+lib.ID+")", "limit of 100", "inboxLimit")
	app.Fails("mesh_ask", note, "inbox_full")

	// An answer always gets through, and reading makes room.
	question := lib.post("app", "why?")
	lib.run("listen").Exits(0)
	app.OK("mesh_listen", nil)
	for range 11 {
		app.OK("mesh_send", note)
	}
	app.Fails("mesh_send", note, "inbox_full")
	app.OK("mesh_reply", args{"id": question, "text": "because"})
}

func TestRootIsKeptOutOfAUsersFolder(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	must(t, os.Chown(w.State+"/format", 1000, 1000))
	contains(t, app.run("send", "--to", "lib", "hello").Exits(1).Stderr, "belongs to the user 1000", "sudo -u")
	equal(t, "waiting mail", entries(w.inbox(lib.ID)), 0)
}
