package editor

import (
	"bytes"
	"context"
	"strconv"
	"strings"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Replacement puts New in place of Old. With an empty Old it fills a new or empty file.
type Replacement struct {
	File, Old, New string
	// Version, if set, is the one that the caller read.
	Version *int
	// All replaces every occurrence. Otherwise there must be just one.
	All bool
}

// Replace fails with fault.Stale if the file has another version, or lacks the old text.
func Replace(ctx context.Context, v *View, r Replacement, options EditOptions) (Edited, error) {
	path, err := v.editable(r.File)
	if err != nil {
		return Edited{}, err
	} else if strings.ContainsRune(r.New, 0) {
		return Edited{}, fault.New(fault.InvalidArgument, "newText holds a NUL character").WithHint("These tools work on text only.")
	}
	label := "edit of " + text.Line(v.Workspace.Rel(path))
	if options.Preview != NoPreview {
		d, err := r.draft(ctx, v, path)
		if err != nil {
			return Edited{}, err
		}
		return commit(ctx, v, label, []draft{d}, options)
	}
	// Another edit may change the file while its errors are checked. This one then starts again from the new text.
	var stale error
	var lastEdit []byte
	for {
		// The lock keeps a half-written file from being read.
		journalPath, err := lockJournal(ctx, v)
		if err != nil {
			return Edited{}, err
		}
		_, newest := newestJournal(journalPath)
		if stale != nil && bytes.Equal(newest, lastEdit) {
			return Edited{}, stale // No edit of ours did it. The user may be typing there.
		}
		d, err := r.draft(ctx, v, path)
		if v.unlockJournal(); err != nil {
			return Edited{}, err
		}
		edited, err := commit(ctx, v, label, []draft{d}, options)
		if !fault.Is(err, fault.Stale) {
			return edited, err
		}
		stale, lastEdit = err, newest
	}
}

func (r Replacement) draft(ctx context.Context, v *View, path string) (draft, error) {
	buffer, err := v.buffer(ctx, path)
	if fault.Is(err, fault.NotFound) && r.Old == "" && r.Version == nil {
		return draft{before: backend.Buffer{Path: path}, after: r.New, create: true}, nil
	} else if err != nil {
		return draft{}, err
	}
	// editor_read may have decoded the disk's bytes in another way than the editor does.
	read := v.texts[path].Text
	if r.Version != nil && *r.Version != document.Version(buffer.Text) && (buffer.Unsaved || *r.Version != document.Version(read)) {
		return draft{}, fault.New(fault.Stale, "%s has changed since version %d", text.Line(r.File), *r.Version).
			WithHint("Nothing was changed. Read it again with editor_read.")
	}
	after, err := r.applyTo(buffer.Text)
	return draft{before: buffer, after: after}, err
}

func (r Replacement) applyTo(content string) (string, error) {
	// Callers write LF whatever the file has.
	old, replacement := document.WithBreaksOf(content, r.Old), document.WithBreaksOf(content, r.New)
	if !strings.Contains(content, old) {
		old = r.Old
	}
	switch at := strings.Index(content, old); {
	case old == "" && content != "":
		return "", fault.New(fault.InvalidArgument, "oldText is empty, but %s is not", text.Line(r.File)).WithHint("To insert, repeat the text next to the place in oldText and newText.")
	case at < 0:
		return "", fault.New(fault.Stale, "%s does not hold oldText", text.Line(r.File)).
			WithHint("Nothing was changed. Read it again with editor_read, which also sees unsaved changes.")
	case at != strings.LastIndex(content, old) && !r.All:
		return "", fault.New(fault.Ambiguous, "oldText occurs more than once in %s, on line %s", text.Line(r.File), linesHolding(content, old)).
			WithHint("Nothing was changed. Add the text around it, or set replaceAll.")
	}
	return strings.ReplaceAll(content, old, replacement), nil
}

func linesHolding(content, part string) string {
	var lines []string
	line := 1
	pieces := strings.SplitN(content, part, maxGuesses)
	for _, piece := range pieces[:len(pieces)-1] {
		line += strings.Count(piece, "\n")
		lines = append(lines, strconv.Itoa(line))
		line += strings.Count(part, "\n")
	}
	return strings.Join(lines, ", ")
}
