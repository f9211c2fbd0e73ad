package editor

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/fault"
	"session-bridge/internal/testbed"
)

// placed is a window of which only its place is asked.
type placed struct {
	backend.Window
	folder string
}

func (p placed) Identity() backend.Identity { return backend.Identity{Folders: []string{p.folder}} }

func TestTheNearestWindowOfTheWorktreeIsChosen(t *testing.T) {
	bed := testbed.New(t)
	bed.Dir("home/repo/.git")
	bed.Write("home/repo/trees/fix/.git", "gitdir: ../../.git/worktrees/fix\n")
	finder := &Finder{Getenv: bed.Getenv}
	for _, c := range []struct {
		session string
		windows []string
		want    string
	}{
		{"repo/web/src", []string{"repo", "repo/web", "repo/web/src/deep"}, "repo/web"},
		{"repo", []string{"repo/web/src", "repo/api"}, "repo/api"},
		{"repo/web", []string{"repo/api", "repo/web/src/deep", "."}, "repo/web/src/deep"},
		{"repo/web", []string{"repo/api", "."}, "repo/api"},
		{"loose/notes", []string{"loose/other"}, ""},
		{"repo/trees/fix", []string{"repo"}, ""},
		{"repo", []string{"repo/trees/fix"}, ""},
		{"loose/notes", []string{".", "loose"}, "loose"},
		{"loose", []string{"."}, ""},
	} {
		var windows []backend.Window
		for _, folder := range c.windows {
			windows = append(windows, placed{folder: filepath.Join(bed.Home, folder)})
		}
		got := ""
		if found := finder.candidates(windows, filepath.Join(bed.Home, c.session)); len(found) > 0 {
			got, _ = filepath.Rel(bed.Home, found[0].root)
		}
		if got != c.want {
			t.Errorf("a session in %s with windows on %q gets %q, want %q", c.session, c.windows, got, c.want)
		}
	}
}

// pinged is a window that answers a ping with a function.
type pinged struct {
	placed
	ping func(context.Context) error
}

func (p pinged) Responds(ctx context.Context) (bool, error) {
	err := p.ping(ctx)
	return err == nil, err
}

func TestAHungWindowGetsOnlyAMomentUntilItAnswers(t *testing.T) {
	finder, busy := &Finder{}, fault.New(fault.EditorBusy, "it hangs")
	var limited []bool
	ask := func(answer error, meanwhile func()) {
		_, _ = finder.responds(context.Background(), pinged{ping: func(ctx context.Context) error {
			_, hasDeadline := ctx.Deadline()
			limited = append(limited, hasDeadline)
			meanwhile()
			return answer
		}})
	}
	ask(busy, func() {})
	ask(busy, func() { ask(busy, func() {}) })
	ask(nil, func() {})
	ask(nil, func() {})
	if want := []bool{false, true, true, true, false}; !slices.Equal(limited, want) {
		t.Errorf("the pings had a time limit: %v, want %v", limited, want)
	}
}
