package nvim

import (
	"context"
	"strings"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/fault"
)

// lineChange is a backend.Change as Neovim takes it.
type lineChange struct {
	Path     string `json:"path"`
	Revision int    `json:"revision"`
	// Hunks come last first, so that each one's line numbers still hold.
	Hunks []hunk `json:"hunks"`
	// FinalBreak is the option 'endofline'.
	FinalBreak bool `json:"finalBreak"`
}

// hunk has the arguments of nvim_buf_set_lines.
type hunk struct {
	From  int      `json:"from"`
	To    int      `json:"to"`
	Lines []string `json:"lines"`
}

// Apply makes one undo step in each buffer.
func (w *Window) Apply(ctx context.Context, changes []backend.Change) (buffers []backend.Buffer, err error) {
	var edits []lineChange
	for _, change := range changes {
		edits = append(edits, lineChange{
			Path: change.Before.Path, Revision: change.Before.Revision,
			Hunks: hunks(change.Before.Text, change.After), FinalBreak: change.After == "" || strings.HasSuffix(change.After, "\n"),
		})
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	ctx = context.WithoutCancel(ctx)
	// Neovim refuses to begin after we would have given up on its silence. If we
	// give up sooner, it is waiting for a key, and drops the request as we hang up.
	params := map[string]any{"changes": edits, "deadline": time.Now().Add(checkEvery + answerTimeout).UnixMilli()}
	if err := w.call(ctx, "apply", params, &buffers); err != nil {
		if fault.Is(err, fault.EditorBusy) {
			w.Close()
		}
		return nil, err
	}
	// Saving runs the user's autocommands, which may be slow, and by now the edit is made.
	for i, change := range changes {
		if change.Save {
			if err := w.call(ctx, "save", change.Before.Path, &buffers[i]); err != nil {
				buffers[i].SaveError = err.Error()
			}
		}
	}
	return buffers, nil
}

func hunks(before, after string) []hunk {
	if before == "" {
		// An empty buffer has one line all the same.
		return []hunk{{From: 0, To: -1, Lines: lines(after)}}
	}
	before, after = terminated(before), terminated(after)
	mapper := document.NewMapper(before)
	edits := document.LineEdits(before, after)
	found := make([]hunk, len(edits))
	for i, edit := range edits {
		found[len(edits)-1-i] = hunk{From: mapper.Position(edit.Start, document.Bytes).Line, To: mapper.Position(edit.End, document.Bytes).Line, Lines: lines(edit.New)}
	}
	return found
}

func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// lines keeps each CR, which the Lua side drops where 'fileformat' supplies it.
func lines(text string) []string {
	if text == "" {
		return []string{}
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
