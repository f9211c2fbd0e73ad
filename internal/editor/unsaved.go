package editor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/parallel"
	"session-bridge/internal/fault"
	"session-bridge/internal/workspace"
)

const (
	// unsavedTimeout is how long an editor may take to list its unsaved files before a write.
	unsavedTimeout = 1500 * time.Millisecond
	// otherEditorTimeout is shorter, since one hung editor of any project adds it to every read.
	otherEditorTimeout = 750 * time.Millisecond
)

// Holders says which editors have unsaved changes in a file, by their names.
type Holders struct {
	Unsaved []string
	// Unchecked are those that gave no answer, each with the reason.
	Unchecked []string
}

// Holders asks every running editor about a file, under any of its names. It waits a bounded time.
func (f *Finder) Holders(ctx context.Context, path string) Holders {
	ctx, cancel := context.WithTimeout(ctx, unsavedTimeout)
	defer cancel()
	windows := f.Windows(ctx)
	defer closeAll(windows)
	return holders(ctx, windows, []string{workspace.Real(path)})
}

func holders(ctx context.Context, windows []backend.Window, paths []string) (found Holders) {
	ctx, cancel := context.WithTimeout(ctx, unsavedTimeout)
	defer cancel()
	type answer struct {
		unsaved []string
		err     error
	}
	for i, a := range parallel.Map(windows, func(w backend.Window) (a answer) {
		a.unsaved, a.err = w.Unsaved(ctx)
		return a
	}) {
		wanted := func(unsaved string) bool {
			return slices.ContainsFunc(paths, func(path string) bool { return workspace.SameFile(unsaved, path) })
		}
		switch name := windows[i].Identity().Name; {
		case errors.Is(a.err, backend.ErrStuck):
			if slices.ContainsFunc(a.unsaved, wanted) {
				found.Unchecked = append(found.Unchecked, "a window of "+name+" had some when it stopped answering")
			}
		case fault.Is(a.err, fault.Timeout):
			found.Unchecked = append(found.Unchecked, name+" did not answer in time")
		case a.err != nil:
			found.Unchecked = append(found.Unchecked, a.err.Error())
		case slices.ContainsFunc(a.unsaved, wanted):
			found.Unsaved = append(found.Unsaved, name)
		}
	}
	return found
}

func unsavedNotebook(ctx context.Context, v *View, path string) bool {
	return strings.HasSuffix(path, ".ipynb") && len(holders(ctx, v.windows, []string{path}).Unsaved) > 0
}

func (v *View) otherWindows() []backend.Window {
	return slices.DeleteFunc(slices.Clone(v.windows), func(w backend.Window) bool { return w == v.window })
}

func (v *View) allowedTexts(buffers []backend.Buffer) map[string]string {
	texts := map[string]string{}
	for _, buffer := range buffers {
		if path, err := v.Workspace.Resolve(buffer.Path); err == nil {
			texts[path] = buffer.Text
		}
	}
	return texts
}

// unsaved is the text of every file that has unsaved changes in any editor, by path.
// Where two editors have some, the window in use counts. The caller must not change it.
func (v *View) unsaved(ctx context.Context) (map[string]string, error) {
	if v.all != nil {
		return v.all, nil
	}
	if v.window != nil {
		buffers, err := v.window.UnsavedText(ctx)
		if err != nil {
			return nil, err
		}
		v.own = v.allowedTexts(buffers)
	}
	v.all = maps.Clone(v.unsavedElsewhere(ctx))
	v.merge(v.all, v.own)
	return v.all, nil
}

// merge adds one editor's unsaved texts to those of others.
func (v *View) merge(all, more map[string]string) {
	for path, content := range more {
		if other, held := all[path]; held && other != content {
			v.noteGap("Two editors have different unsaved changes in %s, and only one's count here.", v.Workspace.Rel(path))
		}
		all[path] = content
	}
}

// unseenByWindow returns a file of the same language whose unsaved text lies only in another editor, or "".
func (v *View) unseenByWindow(path string) string {
	for _, other := range slices.Sorted(maps.Keys(v.foreign)) {
		if _, own := v.own[other]; !own && language.Family(other) == language.Family(path) {
			return other
		}
	}
	return ""
}

// unsavedElsewhere is the workspace's unsaved text in the other editors, as far as they answer soon.
func (v *View) unsavedElsewhere(ctx context.Context) map[string]string {
	if v.foreign == nil {
		ctx, cancel := context.WithTimeout(ctx, otherEditorTimeout)
		defer cancel()
		type answer struct {
			buffers []backend.Buffer
			err     error
		}
		v.foreign = map[string]string{}
		others := v.otherWindows()
		for i, a := range parallel.Map(others, func(w backend.Window) (a answer) {
			a.buffers, a.err = w.UnsavedText(ctx)
			return a
		}) {
			if v.merge(v.foreign, v.allowedTexts(a.buffers)); a.err != nil {
				v.note("Another editor (%s) did not answer, so any unsaved text there is unknown.", others[i].Identity().Name)
			}
		}
	}
	return v.foreign
}

// text is a file as the language servers see it.
func (v *View) text(ctx context.Context, path string) (*document.Mapper, error) {
	if v.texts[path] == nil {
		unsaved, err := v.unsaved(ctx)
		if err != nil {
			return nil, err
		}
		content, err := latest(unsaved, path)
		if err != nil {
			return nil, err
		}
		v.texts[path] = document.NewMapper(content)
	}
	return v.texts[path], nil
}

// latest is a file's unsaved text, else the disk's. A saved buffer may lag behind the disk, so none is asked for.
func latest(unsaved map[string]string, path string) (string, error) {
	if content, ok := unsaved[path]; ok {
		return content, nil
	}
	file, err := document.ReadFile(path)
	return file.Text, err
}
