package editor

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/memorybed"
)

// editBed is a window whose language server can be made to keep an edit waiting.
type editBed struct {
	*memorybed.Window
	t      *testing.T
	finder *Finder
	folder string
	// meanwhile runs once, while the next edit waits for the errors that its file has before it.
	meanwhile func()
	// server, if set, is the window's language server.
	server lsp.Server
}

func newEditBed(t *testing.T) *editBed {
	bed := testbed.New(t)
	bed.Write("project/go.mod", "module p\n")
	bed.Write("project/p.go", "package p // one two\n")
	b := &editBed{Window: memorybed.New(bed.Dir("project")), t: t, folder: bed.Dir("project")}
	b.finder = &Finder{
		Dir: statedir.Dir(bed.State), Getenv: bed.Getenv,
		Windows:  func(context.Context) []backend.Window { return []backend.Window{b} },
		Settings: func() Settings { return Settings{Wait: time.Minute, Idle: time.Hour} },
	}
	t.Cleanup(b.finder.Close)
	return b
}

func (b *editBed) Servers(ctx context.Context, path string) ([]lsp.Server, error) {
	if run := b.meanwhile; run != nil {
		b.meanwhile = nil
		run()
	}
	if b.server != nil {
		return []lsp.Server{b.server}, nil
	}
	return b.Window.Servers(ctx, path)
}

func (b *editBed) call(edit func(context.Context, *View) (Edited, error)) error {
	ctx, cancel := context.WithTimeout(b.t.Context(), 20*time.Second)
	defer cancel()
	v, err := b.finder.Open(ctx, b.folder)
	testbed.Must(b.t, err)
	defer v.Close()
	_, err = edit(ctx, v)
	return err
}

func (b *editBed) replace(old, updated string) error {
	return b.call(func(ctx context.Context, v *View) (Edited, error) {
		return Replace(ctx, v, Replacement{File: "p.go", Old: old, New: updated}, EditOptions{Save: true})
	})
}

func (b *editBed) revert() error {
	return b.call(func(ctx context.Context, v *View) (Edited, error) { return Revert(ctx, v, EditOptions{}) })
}

func (b *editBed) expect(comment string) {
	b.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(b.folder, "p.go")); string(got) != "package p // "+comment+"\n" {
		b.t.Fatalf("the file holds %q, want the comment %q", got, comment)
	}
}

func TestAnEditThatWaitsForItsServerHoldsUpNoOther(t *testing.T) {
	b := newEditBed(t)
	b.meanwhile = func() { testbed.Must(t, b.replace("two", "2")) }
	testbed.Must(t, b.replace("one", "1"))
	b.expect("1 2")
	testbed.Must(t, b.revert())
	b.expect("one 2")
	testbed.Must(t, b.revert())
	b.expect("one two")
}

func TestAnEditIsRefusedIfTheUserChangesTheFileMeanwhile(t *testing.T) {
	b := newEditBed(t)
	b.meanwhile = func() {
		testbed.Must(t, b.Select(filepath.Join(b.folder, "p.go"), "two"))
		b.Type("typed")
	}
	if err := b.replace("one", "1"); !fault.Is(err, fault.Stale) || b.Text() != "package p // one typed\n" {
		t.Errorf("the edit gave %v, and left %q", err, b.Text())
	}
}

func TestARevertIsRefusedIfAnotherEditIsMadeMeanwhile(t *testing.T) {
	b := newEditBed(t)
	testbed.Must(t, b.replace("one", "1"))
	b.meanwhile = func() {
		testbed.Must(t, b.call(func(ctx context.Context, v *View) (Edited, error) {
			return Replace(ctx, v, Replacement{File: "new.go", New: "package p\n"}, EditOptions{Save: true})
		}))
	}
	if err := b.revert(); !fault.Is(err, fault.Stale) {
		t.Errorf("the revert gave %v", err)
	}
	b.expect("1 two")
	testbed.Must(t, b.revert())
	testbed.Must(t, b.revert())
	b.expect("one two")
}

func TestANewFileDoesNotReplaceOneThatAppearsMeanwhile(t *testing.T) {
	path := testbed.New(t).Write("taken.go", "package p\n")
	if err := createEmpty(path); !fault.Is(err, fault.Stale) {
		t.Errorf("got %v", err)
	}
}
