// Package memorybed is an editor back end that lives in the test's own memory.
// It is the smallest example of a backend.Window, and needs no program but Go.
package memorybed

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
)

// Kind names this back end in results.
const Kind backend.Kind = "memory"

// Window holds buffers, and answers for Go from the standard library's type checker. It serves one call at a time.
type Window struct {
	folder  string
	buffers map[string]*buffer
	checker *checker
	// active is the file that has the cursor, and from and to are the offsets of its selection.
	active   string
	from, to int
}

type buffer struct {
	backend.Buffer
	// undo has the earlier texts, oldest first.
	undo []string
}

var _ backend.Window = (*Window)(nil)

// New opens a window on a folder.
func New(folder string) *Window {
	w := &Window{folder: folder, buffers: map[string]*buffer{}}
	w.checker = newChecker(w)
	return w
}

// Identity names the window after its folder.
func (w *Window) Identity() backend.Identity {
	return backend.Identity{Kind: Kind, Name: "the in-memory editor", Socket: w.folder, Folders: []string{w.folder}}
}

// Close does nothing, since there is no connection.
func (w *Window) Close() {}

// load returns a file's buffer, in step with the disk unless it has unsaved changes.
func (w *Window) load(path string) (*buffer, error) {
	if w.buffers[path] == nil {
		w.buffers[path] = &buffer{Buffer: backend.Buffer{Path: path}}
	}
	b := w.buffers[path]
	if b.Unsaved {
		return b, nil
	}
	file, err := document.ReadFile(path)
	if err == nil && file.Text != b.Text {
		b.Text, b.Revision = file.Text, b.Revision+1
	}
	return b, err
}

func (b *buffer) set(text string) {
	b.undo = append(b.undo, b.Text)
	b.Text, b.Revision, b.Unsaved = text, b.Revision+1, true
}

func (b *buffer) save() {
	content := b.Text
	if file, _ := document.ReadFile(b.Path); file.HasBOM {
		content = document.BOM + content
	}
	if err := os.WriteFile(b.Path, []byte(content), 0o666); err != nil {
		b.SaveError = err.Error()
	} else {
		b.SaveError, b.Unsaved = "", false
	}
}

// Open loads the files.
func (w *Window) Open(_ context.Context, paths []string) (buffers []backend.Buffer, _ error) {
	for _, path := range paths {
		b, err := w.load(path)
		if err != nil {
			return nil, err
		}
		buffers = append(buffers, b.Buffer)
	}
	return buffers, nil
}

// Apply makes one undo step in each buffer.
func (w *Window) Apply(_ context.Context, changes []backend.Change) (buffers []backend.Buffer, _ error) {
	for _, change := range changes {
		if b, err := w.load(change.Before.Path); err != nil || b.Revision != change.Before.Revision {
			return nil, fault.New(fault.Stale, "%s changed while the edit was prepared", change.Before.Path)
		}
	}
	for _, change := range changes {
		b := w.buffers[change.Before.Path]
		if b.set(change.After); change.Save {
			b.save()
		}
		buffers = append(buffers, b.Buffer)
	}
	return buffers, nil
}

// Servers has one for Go files.
func (w *Window) Servers(_ context.Context, path string) ([]lsp.Server, error) {
	if language.Of(path) != "go" {
		return nil, nil
	}
	return []lsp.Server{w.checker}, nil
}

// Problems are always those of the current text.
func (w *Window) Problems(_ context.Context, path string) (problems []backend.Problem, _ error) {
	for file, diagnostics := range w.checker.program().errors {
		for _, d := range diagnostics {
			if path == "" || path == file {
				kept := lsp.Kept[lsp.Diagnostic]{Value: d}
				problems = append(problems, backend.Problem{Path: file, Owner: ServerName, Unit: document.Bytes, Diagnostic: kept})
			}
		}
	}
	return problems, nil
}

// State shows the whole of the active file.
func (w *Window) State(ctx context.Context) (state backend.State, err error) {
	if b := w.buffers[w.active]; b != nil {
		mapper := document.NewMapper(b.Text)
		from, to := min(w.from, len(b.Text)), min(w.to, len(b.Text))
		selection := mapper.Range(from, to, document.CodePoints)
		state.Tabs, state.Active = []string{w.active}, &backend.Active{
			Path: w.active, Language: language.Of(w.active), Cursor: selection.End,
			Selection: selection, SelectedText: b.Text[from:to], LastVisible: mapper.Lines() - 1,
		}
	}
	state.Unsaved, err = w.Unsaved(ctx)
	return state, err
}

// Unsaved lists the changed buffers.
func (w *Window) Unsaved(context.Context) ([]string, error) {
	saved := func(path string) bool { return !w.buffers[path].Unsaved }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.buffers)), saved), nil
}

// UnsavedText returns the changed buffers.
func (w *Window) UnsavedText(ctx context.Context) ([]backend.Buffer, error) {
	paths, _ := w.Unsaved(ctx)
	return w.Open(ctx, paths)
}

// Excludes is empty, since the window has no search.
func (w *Window) Excludes(context.Context) ([]string, error) { return nil, nil }

// Sync does nothing, since every question reads the disk.
func (w *Window) Sync(context.Context, []tree.Change, bool) error { return nil }

// Select shows a file, and selects the first occurrence of a word, as a user would.
func (w *Window) Select(path, word string) error {
	b, err := w.load(path)
	w.active, w.from = path, max(strings.Index(b.Text, word), 0)
	w.to = w.from + len(word)
	return err
}

// Type replaces the selection, and does not save.
func (w *Window) Type(text string) {
	b := w.buffers[w.active]
	b.set(b.Text[:w.from] + text + b.Text[w.to:])
	w.from += len(text)
	w.to = w.from
}

// Undo takes back the last change to the active file.
func (w *Window) Undo() {
	b := w.buffers[w.active]
	last := len(b.undo) - 1
	b.Text, b.undo, b.Revision, b.Unsaved = b.undo[last], b.undo[:last], b.Revision+1, true
}

// Text is that of the active file.
func (w *Window) Text() string { return w.buffers[w.active].Text }

// Discard closes every file, without saving.
func (w *Window) Discard() { clear(w.buffers) }
