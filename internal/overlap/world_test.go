package overlap

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

var (
	must     = testbed.Must
	contains = testbed.Contains
	lacks    = testbed.Lacks
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "HOME": "/nonexistent", "XDG_CONFIG_HOME": ""} {
		_ = os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// world is a repository named main, with sessions that exist only as far as a Tracker needs them.
type world struct {
	*testbed.Bed
	t        *testing.T
	sessions []Session
	// notes and changed are by session.
	notes, changed map[string][]string
}

// numbered is a text of so many lines, with some of them replaced.
func numbered(name string, count int, replaced map[int]string) string {
	var text strings.Builder
	for line := 1; line <= count; line++ {
		if words, found := replaced[line]; found {
			text.WriteString(words + "\n")
		} else {
			fmt.Fprintf(&text, "line %d of %s\n", line, name)
		}
	}
	return text.String()
}

// newWorld commits a.txt, b.txt and docs/c.txt, of 60 lines each.
func newWorld(t *testing.T, initFlags ...string) *world {
	t.Helper()
	testbed.Program(t, "git")
	w := &world{Bed: testbed.New(t), t: t, notes: map[string][]string{}, changed: map[string][]string{}}
	must(t, statedir.Dir(w.State).Init())
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		w.Setenv("GIT_"+role+"_NAME", "test")
		w.Setenv("GIT_"+role+"_EMAIL", "test@example.com")
	}
	for _, name := range []string{"a.txt", "b.txt", "docs/c.txt"} {
		w.Write("main/"+name, numbered(name, 60, nil))
	}
	w.sh("main", "git init -q -b main "+strings.Join(initFlags, " ")+" && git add . && git commit -qm first")
	return w
}

// sh runs a line in a folder as the user, whom no hook sees.
func (w *world) sh(folder, line string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = filepath.Join(w.Root, folder), w.Env()
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

type member struct {
	*world
	name, folder string
}

func (w *world) session(name, folder string) member {
	must(w.t, os.MkdirAll(statedir.Dir(w.State).Session(name), 0o700))
	w.sessions = append(w.sessions, Session{ID: name, Name: name, Folder: filepath.Join(w.Root, folder), SharesFiles: true})
	return member{w, name, folder}
}

// worktree makes a session in a new worktree, on a branch of its name.
func (w *world) worktree(name string) member {
	w.sh("main", "git worktree add -q ../"+name)
	return w.session(name, name)
}

func (m member) leave() {
	m.sessions = slices.DeleteFunc(m.sessions, func(s Session) bool { return s.ID == m.name })
}

func (m member) tracker() *Tracker {
	return &Tracker{
		Dir: statedir.Dir(m.State), Home: m.Home, Me: m.name, Sessions: func() []Session { return slices.Clone(m.sessions) },
		Changed: func(id string, paths []string) { m.changed[id] = append(m.changed[id], paths...) },
		Wrote:   func(id, path string) bool { return slices.Contains(m.changed[id], path) },
		Note: func(id, text string) error {
			m.notes[id] = append(m.notes[id], text)
			return nil
		},
	}
}

func (m member) event(kind agent.EventKind, tool agent.Tool) (reply agent.Reply) {
	event := &agent.Event{Kind: kind, Folder: filepath.Join(m.Root, m.folder), Tool: tool}
	event.ResolvePaths("")
	m.tracker().OnEvent(context.Background(), event, &reply)
	return reply
}

// said is all that a reply tells a model or a user.
func said(reply agent.Reply) string {
	return strings.Join(slices.Concat(reply.Context, reply.Notices), "\n")
}

// write writes a file with an edit tool.
func (m member) write(file, text string) agent.Reply {
	m.t.Helper()
	tool, path := agent.Tool{Writes: []string{file}}, filepath.Join(m.Root, m.folder, file)
	if before := m.event(agent.ToolStarting, tool); said(before)+before.Reason != "" {
		m.t.Fatalf("before an edit: %+v", before)
	}
	m.Write(path, text)
	m.changed[m.name] = append(m.changed[m.name], path)
	return m.event(agent.ToolFinished, tool)
}

// edit replaces one line, and keeps its line end.
func (m member) edit(file string, line int, words string) string {
	m.t.Helper()
	data, err := os.ReadFile(filepath.Join(m.Root, m.folder, file))
	must(m.t, err)
	lines := strings.SplitAfter(string(data), "\n")
	lines[line-1] = words + lines[line-1][len(strings.TrimRight(lines[line-1], "\r\n")):]
	return said(m.write(file, strings.Join(lines, "")))
}

// begin starts a shell command, at a time that no earlier change can be taken for.
func (m member) begin(line string) agent.Reply {
	time.Sleep(clockLag)
	return m.event(agent.ToolStarting, agent.Tool{ID: line, Subject: line, Command: true})
}

func (m member) end(line string) string {
	return said(m.event(agent.ToolFinished, agent.Tool{ID: line, Subject: line, Command: true}))
}

// run runs a shell command, whatever the guard says.
func (m member) run(line string) string {
	m.t.Helper()
	m.begin(line)
	m.sh(m.folder, line)
	return m.end(line)
}

// asks returns the reason with which the user would be asked about a command, or "".
func (m member) asks(line string) string {
	m.t.Helper()
	reply := m.event(agent.ToolStarting, agent.Tool{ID: "refused", Subject: line, Command: true})
	if (reply.Decision == agent.Ask) != (reply.Reason != "") || said(reply) != "" {
		m.t.Fatalf("%s: %+v", line, reply)
	}
	return reply.Reason
}

func (m member) survey(file string) Survey {
	m.t.Helper()
	survey, err := m.tracker().Survey(context.Background(), filepath.Join(m.Root, m.folder), file)
	must(m.t, err)
	return survey
}

// lists checks the survey, which is written as "FILE KIND SESSIONS LINES" and "? WHAT WAS NOT CHECKED".
func (m member) lists(want ...string) {
	m.t.Helper()
	var got []string
	survey := m.survey("")
	for _, file := range survey.Files {
		got = append(got, strings.TrimSpace(fmt.Sprint(file.File, " ", file.Kind, " ", strings.Join(file.Sessions, ","), " ", Ranges(file.Lines))))
	}
	for _, unchecked := range survey.Unchecked {
		got = append(got, "? "+unchecked)
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("the survey lists %q, want %q", got, want)
	}
}

func (m member) conflicts() (files []string) {
	for _, conflict := range Conflicts(statedir.Dir(m.State), m.name) {
		files = append(files, conflict.File)
	}
	return files
}

func silent(t *testing.T, words string) {
	t.Helper()
	if words != "" {
		t.Fatalf("unwanted: %s", words)
	}
}

// fakeGit puts a script before git on PATH, and returns a function that counts its runs so far.
func (w *world) fakeGit(script string) (runs func() int) {
	log := w.Write("git-runs", "")
	path := w.Write("fake/git", fmt.Sprintf("#!/bin/sh\necho >> %s\n%s\nexec %s \"$@\"\n", log, script, testbed.Program(w.t, "git")))
	must(w.t, os.Chmod(path, 0o700))
	w.t.Setenv("PATH", filepath.Dir(path)+":"+os.Getenv("PATH"))
	return func() int {
		data, _ := os.ReadFile(log)
		return len(data)
	}
}
