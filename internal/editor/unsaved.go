package editor

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/fault"
	"session-bridge/internal/workspace"
)

const (
	// glancePatience is how long an editor may take to list its unsaved files before a write.
	glancePatience = 1500 * time.Millisecond
	// elsewherePatience is shorter, since one hung editor of any project adds it to every read.
	elsewherePatience = 750 * time.Millisecond
)

// Holders says which editors have unsaved changes in a file, by their names.
type Holders struct {
	Unsaved []string
	// Unchecked are those that gave no answer, each with the reason.
	Unchecked []string
}

// Holders asks every running editor about a file, under any of its names. It waits a bounded time.
func (f *Finder) Holders(ctx context.Context, path string) Holders {
	ctx, cancel := context.WithTimeout(ctx, glancePatience)
	defer cancel()
	windows := f.windows(ctx)
	defer closeAll(windows)
	return holders(ctx, windows, []string{workspace.Real(path)})
}

func holders(ctx context.Context, windows []backend.Window, paths []string) (found Holders) {
	ctx, cancel := context.WithTimeout(ctx, glancePatience)
	defer cancel()
	type answer struct {
		unsaved []string
		err     error
	}
	for i, a := range each(windows, func(w backend.Window) (a answer) {
		a.unsaved, a.err = w.Unsaved(ctx)
		return a
	}) {
		wanted := func(unsaved string) bool {
			return slices.ContainsFunc(paths, func(path string) bool { return workspace.SameFile(unsaved, path) })
		}
		switch name := windows[i].Identity().Name; {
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

func (e *Editor) unsavedNotebook(ctx context.Context, path string) bool {
	return strings.HasSuffix(path, ".ipynb") && len(holders(ctx, e.windows, []string{path}).Unsaved) > 0
}

func (e *Editor) otherWindows() []backend.Window {
	return slices.DeleteFunc(slices.Clone(e.windows), func(w backend.Window) bool { return w == e.window })
}

func (e *Editor) allowedTexts(buffers []backend.Buffer) map[string]string {
	texts := map[string]string{}
	for _, buffer := range buffers {
		if path, err := e.Workspace.Resolve(buffer.Path); err == nil {
			texts[path] = buffer.Text
		}
	}
	return texts
}

// unsaved is the unsaved text that the back end's language servers see, by path.
// For headless that is whatever any editor holds.
func (e *Editor) unsaved(ctx context.Context) (map[string]string, error) {
	if e.window == nil {
		return e.unsavedElsewhere(ctx), nil
	}
	if e.own == nil {
		buffers, err := e.window.UnsavedText(ctx)
		if err != nil {
			return nil, err
		}
		e.own = e.allowedTexts(buffers)
	}
	return e.own, nil
}

// unsavedElsewhere is the workspace's unsaved text in the other editors, as far as they answer soon.
func (e *Editor) unsavedElsewhere(ctx context.Context) map[string]string {
	if e.foreign == nil {
		ctx, cancel := context.WithTimeout(ctx, elsewherePatience)
		defer cancel()
		type answer struct {
			buffers []backend.Buffer
			err     error
		}
		var buffers []backend.Buffer
		others := e.otherWindows()
		for i, a := range each(others, func(w backend.Window) (a answer) {
			a.buffers, a.err = w.UnsavedText(ctx)
			return a
		}) {
			if buffers = append(buffers, a.buffers...); a.err != nil {
				e.note("Another editor (%s) did not answer, so any unsaved text there is unknown.", others[i].Identity().Name)
			}
		}
		e.foreign = e.allowedTexts(buffers)
	}
	return e.foreign
}

// unsavedAnywhere is the newest text of every file that has unsaved changes in any editor.
func (e *Editor) unsavedAnywhere(ctx context.Context) (map[string]string, error) {
	own, err := e.unsaved(ctx)
	all := maps.Clone(e.unsavedElsewhere(ctx))
	maps.Copy(all, own)
	return all, err
}

// text is a file as the language servers see it.
func (e *Editor) text(ctx context.Context, path string) (*document.Mapper, error) {
	if e.texts[path] == nil {
		unsaved, err := e.unsaved(ctx)
		if err != nil {
			return nil, err
		}
		content, err := latest(unsaved, path)
		if err != nil {
			return nil, err
		}
		e.texts[path] = document.NewMapper(content)
	}
	return e.texts[path], nil
}

// latest is a file's unsaved text, else the disk's. A saved buffer may lag behind the disk, so none is asked for.
func latest(unsaved map[string]string, path string) (string, error) {
	if content, ok := unsaved[path]; ok {
		return content, nil
	}
	file, err := document.ReadFile(path)
	return file.Text, err
}
