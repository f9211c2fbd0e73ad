package top

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/activity"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/testbed"
)

// rig drives a model as its program would, and records its actions.
type rig struct {
	*model
	done    []string
	failure error
}

func (r *rig) record(action string, view mesh.View, words string) (string, error) {
	r.done = append(r.done, strings.TrimSpace(action+" "+view.Name+" "+words))
	return "did " + action + " " + words, r.failure
}

func (r *rig) Permit(context.Context, string) error { return nil }

func (r *rig) Focus(_ context.Context, view mesh.View) (string, *exec.Cmd, error) {
	words, err := r.record("focus", view, "")
	return words, nil, err
}

func (r *rig) Note(_ context.Context, view mesh.View, words string) (string, error) {
	return r.record("note", view, words)
}

func (r *rig) Ask(_ context.Context, view mesh.View, words string) (string, error) {
	return r.record("ask", view, words)
}

func (r *rig) Stop(_ context.Context, view mesh.View) (string, error) {
	return r.record("stop", view, "")
}

func newRig(width, height int, colour bool, views ...mesh.View) *rig {
	r := &rig{}
	r.model = &model{ctx: context.Background(), actions: r, Options: Options{Colour: colour}, describe: func(string) detail {
		view := *r.current()
		view.Detail = &mesh.Detail{Files: []string{view.LastPrompt}, Tasks: []string{view.LastPrompt}}
		return detail{view, []mesh.Record{{Message: &mailbox.Message{Content: view.LastWords + "\nthe end of the mail"}, ToName: view.LastPrompt}}}
	}}
	r.send(tea.WindowSizeMsg{Width: width, Height: height})
	r.send(listed(views))
	return r
}

func (r *rig) send(message tea.Msg) {
	if _, cmd := r.Update(message); cmd != nil {
		r.send(cmd())
	}
}

// keys types text, where \r is Enter, \t Tab, \b Backspace and \x1b Esc.
func (r *rig) keys(typed string) {
	special := map[rune]rune{'\r': tea.KeyEnter, '\t': tea.KeyTab, '\b': tea.KeyBackspace, '\x1b': tea.KeyEscape}
	for _, key := range typed {
		if code, ok := special[key]; ok {
			r.send(tea.KeyPressMsg{Code: code})
		} else {
			r.send(tea.KeyPressMsg{Code: key, Text: string(key)})
		}
	}
}

func (r *rig) did(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(r.done, "; "); got != want {
		t.Errorf("the actions are %q, not %q", got, want)
	}
}

func session(name string, need activity.Need, age time.Duration) mesh.View {
	return mesh.View{SessionID: "id-" + name, Name: name, State: peers.Listening, ProjectName: "shop",
		Activity: mesh.Activity{Since: time.Now().Add(-age), Need: need, NeedsUser: need != ""}}
}

func TestNoTextDisturbsTheView(t *testing.T) {
	for name, words := range map[string]string{
		"escape codes":  "a\x1b[2J\x1b]0;title\a\x1b[31m\u009b6n\x00\xffb",
		"line breaks":   "a\nb\r\nc\rd\te\vf\u2028g\u0085h",
		"wide":          strings.Repeat("認証🔐👩‍👩‍👧e\u0301", 60),
		"right to left": strings.Repeat("\u202eשלום עולם \u2067مرحبا ", 40),
	} {
		view := session("lib", activity.Dialog, time.Minute)
		view.Summary, view.Branch, view.ProjectPath, view.Repository = words, words, words, words
		view.WaitingFor, view.Doing, view.LastPrompt, view.LastWords = words, words, words, words
		for _, size := range [][2]int{{80, 24}, {200, 50}, {31, 7}, {1, 1}} {
			for _, colour := range []bool{true, false} {
				t.Run(fmt.Sprint(name, size, colour), func(t *testing.T) {
					r := newRig(size[0], size[1], colour, view, session("app", "", 0))
					for _, keys := range []string{"", "\t", "G", "\tn", "\r", "x", "n/"} {
						r.keys(keys)
						r.send(tea.PasteMsg{Content: words})
						checkFrame(t, r)
					}
				})
			}
		}
	}
}

func checkFrame(t *testing.T, r *rig) {
	t.Helper()
	frame := r.frame()
	if r.Colour {
		frame = strings.NewReplacer("\x1b[m", "", "\x1b[1m", "", "\x1b[2m", "", "\x1b[31m", "", "\x1b[32m", "", "\x1b[33m", "", "\x1b[1;36m", "").Replace(frame)
	}
	lines := strings.Split(frame, "\n")
	if len(lines) != r.height {
		t.Errorf("the frame has %d lines:\n%s", len(lines), frame)
	}
	for _, line := range lines {
		if ansi.StringWidth(line) > r.width || strings.ContainsFunc(line, func(c rune) bool { return unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl) }) {
			t.Errorf("a line is %q", line)
		}
	}
}

func TestThoseThatNeedTheUserComeFirst(t *testing.T) {
	r := newRig(80, 24, false, session("a", "", time.Hour), session("b", activity.Finished, time.Hour), session("c", activity.Failure, time.Minute),
		session("d", activity.Question, time.Minute), session("e", activity.Dialog, time.Minute), session("f", activity.Dialog, 2*time.Hour))
	testbed.Contains(t, strings.Join(strings.Fields(r.frame()), " "), "6 sessions, 5 need you",
		"> f ! dialog 2h shop e ! dialog 1m shop d ! question 1m shop c ! failed 1m shop b ! finished 1h shop a listening 1h shop")
}

func TestKeysActOnTheChosenSessionWhileTheListMoves(t *testing.T) {
	a, b, urgent := session("a", "", 0), session("b", "", 0), session("c", activity.Dialog, 0)
	r := newRig(80, 24, false, a, b)
	r.keys("nquix\bt")
	r.send(listed{a, b, urgent})
	r.keys("\r\rjj")
	r.send(listed{a, b})
	r.keys("\rawhy?\rxnxy")
	r.did(t, "note a quit; focus c; focus b; ask b why?; stop b")
}

func TestANoteThatFailsIsKept(t *testing.T) {
	r := newRig(80, 24, false, session("a", "", 0))
	r.failure = errors.New("the disk is full")
	r.keys("nhello\r")
	testbed.Contains(t, r.frame(), "the disk is full")
	r.keys("n")
	testbed.Contains(t, r.frame(), "Note to a: hello")
}

func TestALongListPagesAndFilters(t *testing.T) {
	var views []mesh.View
	for i := range 200 {
		views = append(views, session(fmt.Sprintf("s%03d", i), "", 0))
	}
	views[199].LastWords = strings.Repeat("a line\n", 100)
	r := newRig(80, 24, false, views...)
	r.keys("G")
	testbed.Contains(t, r.frame(), "> s199", "200 of 200", "── s199")
	r.keys("\tG")
	testbed.Contains(t, r.frame(), "the end of the mail")
	r.keys("\t/S04\r")
	testbed.Contains(t, r.frame(), `10 with "S04"`, "> s040")
	r.keys("/x\r\rnx")
	testbed.Contains(t, r.frame(), "No session matches")
	r.did(t, "")
	r.keys("\x1b")
	testbed.Contains(t, r.frame(), "> s199")
}
