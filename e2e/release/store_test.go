package release

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/app"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/testbed/natsd"
	"session-bridge/internal/text"
)

var store = flag.Bool("store", false, "keep a state folder of this version in testdata/stored")

// TestStoreThisRelease is `make stored`: it uses bridge, keeps the files, and records what they answer.
func TestStoreThisRelease(t *testing.T) {
	release := filepath.Join("testdata", "stored", app.Version)
	_, err := os.Stat(release)
	switch {
	case !*store && err != nil:
		t.Fatalf("no state folder of %s is kept; run `make stored`", app.Version)
	case !*store:
		return
	case err == nil:
		t.Fatalf("%s exists, and what a release has stored never changes", release)
	}
	var kept stored
	if !t.Run("use", func(t *testing.T) {
		u := user{storedBed(t), &kept}
		u.configures()
		u.talks()
		u.worksInATeam()
		u.leavesAConversationAndAJob()
		u.talksToAnotherHost()
		u.edits()
		u.willLookAtEverything()
		kept.EmptyFolders = keep(t, release, "state", "app")
	}) {
		return
	}
	bed := restore(t, release, kept.EmptyFolders)
	for i := range kept.Steps {
		kept.Steps[i].JSON = kept.Steps[i].run(bed)
		dropUnpromised(kept.Steps[i].JSON)
	}
	data, err := json.MarshalIndent(kept, "", " ")
	testbed.Must(t, err)
	testbed.Must(t, os.WriteFile(filepath.Join(release, "answers.json"), append(data, '\n'), 0o644))
}

// dropUnpromised removes the notes, whose wording may change, and the times that come from a file's own, which git does not keep.
func dropUnpromised(printed any) {
	switch printed := printed.(type) {
	case map[string]any:
		delete(printed, "notes")
		delete(printed, "since")
		for _, inner := range printed {
			dropUnpromised(inner)
		}
	case []any:
		for _, inner := range printed {
			dropUnpromised(inner)
		}
	}
}

// keep copies folders of storedRoot into a release's files, and returns the empty ones.
func keep(t *testing.T, release string, folders ...string) (empty []string) {
	root := os.DirFS(storedRoot)
	for _, folder := range folders {
		testbed.Must(t, os.CopyFS(filepath.Join(release, "files", folder), os.DirFS(filepath.Join(storedRoot, folder))))
		testbed.Must(t, fs.WalkDir(root, folder, func(path string, entry fs.DirEntry, err error) error {
			if inside, _ := fs.ReadDir(root, path); err == nil && entry.IsDir() && len(inside) == 0 {
				empty = append(empty, path)
			}
			data, _ := fs.ReadFile(root, path)
			testbed.Lacks(t, string(data), testbed.Checkout(), `"boot"`)
			return err
		}))
	}
	return empty
}

// user leaves state of every kind behind, and notes the commands that read it back.
type user struct {
	*testbed.Bed
	kept *stored
}

func (u user) does(folder string, args ...string) (printed struct{ ID, MessageID, SessionID string }) {
	u.T.Helper()
	result := u.Bridge(u.Dir(folder), append(args, "--json")...)
	if result.JSON(&printed); printed.MessageID == "" {
		result.Exits(0)
	}
	return printed
}

func (u user) asks(peer, question string) string {
	return u.does("app", "ask", "--to", peer, "--timeout", "1ms", question).MessageID
}

func (u user) will(folder string, args ...string) {
	u.kept.Steps = append(u.kept.Steps, step{Folder: folder, Args: args})
}

func (u user) configures() {
	for _, setting := range [][2]string{
		// Nothing may expire, whenever the test runs.
		{"expireDays", "36500"}, {"historyDays", "36500"}, {"auditDays", "36500"}, {"jobs.keepDays", "36500"},
		{"share", "editor,terminal"}, {"permissions.raw", "deny"}, {"editor.servers.lua.command", "lua-language-server"}, {"editor.servers.lua.extensions", "lua"},
	} {
		u.does("app", "config", setting[0], setting[1])
		u.will("app", "config", setting[0])
	}
	u.will("app", "audit", "--last", "0")
}

func (u user) talks() {
	u.does("library", "start", "--summary", "Reworking the auth API", "--share", "editor,browser")
	u.does("app", "connect", "library")

	answered := u.asks("library", "What changed?")
	u.does("library", "listen")
	u.does("library", "reply", answered, "Login takes a context.\r\n\t\"日本語\" <b> & 🔐\n\n")
	u.does("app", "wait", answered)
	u.will("app", "wait", answered)

	u.asks("library", "Delivered, and not answered")
	u.does("library", "listen")

	// A reader that dies leaves its question to come again.
	u.asks("library", "Delivered to a reader that died")
	u.Bridge(u.Dir("library"), "listen", "--exec", "kill -9 $PPID").Exits(-1)
	u.does("app", "send", "--to", "library", "Still queued")

	u.does("ops", "connect", "app")
	u.asks("ops", "Sent back")
	u.does("ops", "stop")

	u.Write("state/sessions/other1/manifest.json", `{"sessionId": "other1", "projectName": "other", "projectPath": "/other"}`)
	u.Dir("state/sessions/other1/inbox")
	u.does("app", "send", "--to", "other", "To another program")
}

func (u user) worksInATeam() {
	u.does("worker", "start")
	// Only a person at a terminal can grant trust.
	u.Run(u.Command(u.Dir("worker"), "script", "-qec", text.ShellWord(testbed.Binary(u.T))+" trust app", os.DevNull)).Exits(0)

	unwanted := u.asks("worker", "Withdrawn after it was read")
	u.does("worker", "listen")
	u.does("app", "withdraw", unwanted)
	u.will("app", "status", unwanted)
	unseen := u.asks("worker", "Withdrawn unseen")
	u.does("app", "withdraw", unseen)
	u.will("app", "status", unseen)

	u.does("app", "send", "--to", "worker", "--attach", u.Write("build.log", "FAIL\r\n"), "With a file")
	u.does("app", "send", "--to", "worker", "--quiet", "A quiet note")
	u.will("worker", "status")
	for range 3 {
		u.will("worker", "listen", "--timeout", "1ms")
	}
}

func (u user) leavesAConversationAndAJob() {
	api := modelapi.Start(u.T, func(r modelapi.Request) modelapi.Reply {
		if len(r.Results) == 0 && strings.Contains(r.NewText, "<words>") {
			return modelapi.Call(toolPrefix+"mesh_start", nil)
		}
		return modelapi.Say("In auth.go.")
	})
	u.Run(claudetty.Print(u.Bed, api, u.Dir("web"), "/bridge start", "--plugin-dir", testbed.PluginDir(u.T))).Exits(0)
	u.asks("web", "For a session that is away")
	u.kept.Steps = append(u.kept.Steps, step{
		Folder: "web", Env: []string{"CLAUDE_PID=1", "CLAUDE_CODE_SESSION_ID=" + api.Requests()[0].SessionID}, Args: []string{"listen", "--timeout", "1ms"},
	})

	// A job's files name the client's program, which must not be the checkout's.
	u.Run(u.Command(u.Root, "cp", testbed.Program(u.T, "claude"), "claude")).Exits(0)
	u.Setenv("BRIDGE_CLAUDE", u.Root+"/claude")
	u.does("app", "job", "run", "Where are passwords hashed?")
	var jobs []struct{ ID string }
	u.Bridge(u.Root, "job", "list", "--json").Exits(0).JSON(&jobs)
	u.will("app", "job", "list")
	u.will("app", "job", "status", jobs[0].ID)
	u.will("app", "job", "result", jobs[0].ID)
}

func (u user) talksToAnotherHost() {
	server, far := natsd.Start(u.T, ""), testbed.NewAt(u.T, u.Dir("far"))
	far.Bridge(far.Dir("api"), "start").Exits(0)
	relays := []*testbed.Process{far.StartBridge(far.Root, "relay", "--url", server.URL(), "--host", "far"), u.StartBridge(u.Root, "relay", "--url", server.URL(), "--host", "near")}
	testbed.Eventually(u.T, "the other host", func() bool { return u.Bridge(u.Dir("app"), "connect", "api@far").Code == 0 })
	far.StartBridge(far.Dir("api"), "listen", "--exec", "echo Port 8443.")
	u.Bridge(u.Dir("app"), "ask", "--to", "api@far", "Which port?").Exits(0)
	for _, relay := range relays {
		testbed.Must(u.T, relay.Cmd.Process.Signal(syscall.SIGTERM))
		relay.Wait().Exits(0)
	}
	u.does("app", "send", "--to", "api@far", "Waiting for the relay")
}

func (u user) edits() {
	u.Write("app/notes.txt", "before the edit\n")
	u.does("app", "call", "edit_apply", "file=notes.txt", "oldText=before", "newText=after")
	u.will("app", "call", "edit_revert")
}

func (u user) willLookAtEverything() {
	// This start clears away the records of ended processes, which name the machine.
	u.does("app", "start")
	u.will("app", "peers", "--all")
	u.will("app", "log", "--session", "ops")
	for _, folder := range []string{"app", "library"} {
		u.will(folder, "status")
		u.will(folder, "log")
		u.will(folder, "listen", "--timeout", "1ms")
		u.will(folder, "listen", "--timeout", "1ms")
	}
}
