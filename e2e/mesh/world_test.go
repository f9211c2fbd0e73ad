package mesh

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"session-bridge/internal/testbed"
)

type args = testbed.Args

var (
	must       = testbed.Must
	contains   = testbed.Contains
	lacks      = testbed.Lacks
	eventually = testbed.Eventually
)

// world is a scratch machine with what the tests ask of it again and again.
type world struct {
	*testbed.Bed
	t *testing.T

	conversations atomic.Int32
}

// newWorld makes the test a parallel one.
func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Bed: testbed.New(t), t: t}
	w.Setenv("BRIDGE_LOG", w.Root+"/trace")
	t.Cleanup(func() {
		if lines := w.trace(); t.Failed() {
			t.Logf("the end of the trace:\n%s", lines[max(0, len(lines)-3000):])
		}
	})
	return w
}

func (w *world) trace() string {
	lines, _ := os.ReadFile(w.Root + "/trace")
	return string(lines)
}

// message and session hold the JSON keys that scripts rely on, spelled out so that renaming one fails a test.
type message struct {
	ID          string         `json:"id"`
	From        string         `json:"from"`
	To          string         `json:"to"`
	Type        string         `json:"type"`
	Content     string         `json:"content"`
	InReplyTo   *string        `json:"inReplyTo"`
	Metadata    map[string]any `json:"metadata"`
	Redelivered bool           `json:"redelivered"`
	State       string         `json:"state"`
	Attachments []struct {
		Name  string `json:"name"`
		Bytes int    `json:"bytes"`
		Path  string `json:"path"`
	} `json:"attachments"`
}

type session struct {
	ID      string `json:"sessionId"`
	Name    string `json:"name"`
	Path    string `json:"projectPath"`
	State   string `json:"state"`
	Pending int    `json:"pending"`
	You     bool   `json:"you"`
	Agent   string `json:"agent"`
	Started bool   `json:"started"`
	Reason  string `json:"reason"`
	Branch  string `json:"branch"`
}

type failure struct {
	Error     struct{ Code, Message, Hint string } `json:"error"`
	MessageID string                               `json:"messageId"`
	Kept      *bool                                `json:"kept"`
	Incoming  *message                             `json:"incoming"`
}

func decode[T any](result testbed.Result) (value T) {
	result.JSON(&value)
	return value
}

// shell is a session that was started in a plain shell.
type shell struct {
	session
	w *world
}

func (w *world) shell(name string) shell {
	w.t.Helper()
	return shell{decode[session](w.Bridge(w.Dir(name), "start", "--json").Exits(0)), w}
}

func (s shell) run(words ...string) testbed.Result {
	s.w.t.Helper()
	return s.w.Bridge(s.Path, words...)
}

func (s shell) start(words ...string) *testbed.Process { return s.w.StartBridge(s.Path, words...) }

func (s shell) pipe(stdin string, words ...string) testbed.Result {
	s.w.t.Helper()
	cmd := s.w.Command(s.Path, testbed.Binary(s.w.t), words...)
	cmd.Stdin = strings.NewReader(stdin)
	return s.w.Run(cmd)
}

func (s shell) send(to, text string) message {
	s.w.t.Helper()
	return decode[message](s.pipe(text, "send", "--json", "--to", to, "-").Exits(0))
}

// post asks without waiting, and returns the question's id.
func (s shell) post(to, text string) string {
	s.w.t.Helper()
	var out struct {
		failure
		InReplyTo string
	}
	s.run("ask", "--json", "--to", to, "--timeout", "1ms", text).JSON(&out)
	if out.MessageID+out.InReplyTo == "" {
		s.w.t.Fatalf("the question was not sent: %+v", out)
	}
	return out.MessageID + out.InReplyTo
}

func (s shell) listen() message {
	s.w.t.Helper()
	return decode[message](s.run("listen", "--json", "--timeout", "50s").Exits(0))
}

func (s shell) hearsNothing() {
	s.w.t.Helper()
	s.run("listen", "--timeout", "1ms").Exits(3)
}

func (s shell) stateOf(id string) string {
	s.w.t.Helper()
	return decode[message](s.run("status", id, "--json").Exits(0)).State
}

func (s shell) awaitDelivery(id, state string) {
	s.w.t.Helper()
	eventually(s.w.t, id+" to be "+state, func() bool { return s.stateOf(id) == state })
}

func (w *world) peers() []session {
	w.t.Helper()
	return decode[[]session](w.Bridge(w.Root, "peers", "--all", "--json").Exits(0))
}

// peer returns the zero session if there is none of that name.
func (w *world) peer(name string) session {
	w.t.Helper()
	all := append(w.peers(), session{})
	return all[slices.IndexFunc(all, func(s session) bool { return s.Name == name || s.Name == "" })]
}

func (w *world) awaitState(name, state string) (found session) {
	w.t.Helper()
	eventually(w.t, name+" to be "+state, func() bool {
		found = w.peer(name)
		return found.State == state
	})
	return found
}

func (w *world) inbox(id string) string { return filepath.Join(w.State, "sessions", id, "inbox") }

var messageIDs = regexp.MustCompile(`(?m)^MESSAGE_ID=(\S+)$`)

// idIn returns the id of the first message in a text that listen's form is part of.
func idIn(t *testing.T, text string) string {
	t.Helper()
	match := messageIDs.FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no message in:\n%s", text)
	}
	return match[1]
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.500s, want %.500s", what, toJSON(got), toJSON(want))
	}
}

func toJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// stateFiles lists the files in the state folder, by their paths in it. The audit log only tells of the test's own looking.
func (w *world) stateFiles() []string {
	files := []string{}
	_ = filepath.WalkDir(w.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(path, "/audit/") {
			files = append(files, strings.TrimPrefix(path, w.State+"/"))
		}
		return nil
	})
	return files
}

// awaitNoTrace waits until the state folder holds nothing of any session or client.
func (w *world) awaitNoTrace() {
	w.t.Helper()
	defer func() {
		if w.t.Failed() {
			w.t.Log("the files are", w.stateFiles())
		}
	}()
	eventually(w.t, "nothing to be left", func() bool {
		return toJSON(w.stateFiles()) == `["format","lock"]` && entries(w.State+"/sessions")+entries(w.State+"/clients") == 0
	})
}
