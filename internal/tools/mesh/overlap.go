package meshtools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/overlap"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// OverlapInput is mesh_overlap's.
type OverlapInput struct {
	File string `json:"file,omitempty" jsonschema:"Only this file or folder"`
}

// Overlap is mesh_overlap's result. Its JSON is the list of files alone.
type Overlap struct{ overlap.Survey }

// surveyFor leaves the call time to say what it could not check.
const surveyFor = tool.DefaultTimeout - 5*time.Second

// mostFilesInFull is how many shared files are described in text.
const mostFilesInFull = 50

func (f family) overlap(ctx context.Context, call *tool.Call, in OverlapInput) (Overlap, error) {
	ctx, cancel := context.WithTimeout(ctx, surveyFor)
	defer cancel()
	survey, err := f.Mesh(ctx).Overlap(ctx, f.Folder(ctx), in.File)
	// A script's JSON has no room for what was not checked.
	if call.FromCLI() {
		for _, unchecked := range survey.Unchecked {
			f.Mesh(ctx).Warn("could not check " + unchecked)
		}
	}
	return Overlap{survey}, err
}

// MarshalJSON implements json.Marshaler.
func (o Overlap) MarshalJSON() ([]byte, error) { return json.Marshal(o.Files) }

// Nothing is the sentence for a result without files.
func (o Overlap) Nothing() string {
	switch {
	case len(o.Unchecked) > 0:
		return "No overlap in what could be checked."
	case o.SessionCount < 2:
		return "No overlap: fewer than two sessions work in this repository."
	case o.Only != ".":
		return fmt.Sprintf("No overlap in %s among the %d sessions of this repository.", text.Line(o.Only), o.SessionCount)
	}
	return fmt.Sprintf("No overlap among the %d sessions of this repository.", o.SessionCount)
}

// Rows has a row for each collision, and one for each file that merges: the file, its kind, the sessions and why.
func (o Overlap) Rows() (rows [][]string) {
	for _, file := range o.Files {
		others := slices.Clone(file.Sessions)
		for _, collision := range file.Collisions {
			rows = append(rows, []string{file.File, string(collision.Kind), strings.Join(collision.Sessions, ", "), collision.Why})
			others = slices.DeleteFunc(others, func(name string) bool { return slices.Contains(collision.Sessions, name) })
		}
		if len(others) > 0 {
			rows = append(rows, []string{file.File, string(overlap.Merges), strings.Join(others, ", "), ""})
		}
	}
	return rows
}

// ForUser implements Viewable.
func (o Overlap) ForUser() string {
	rows := o.Rows()
	lines := []string{o.Nothing()}
	if len(rows) > 0 {
		lines[0] = aligned(rows[:min(len(rows), mostFilesInFull)])
	}
	if more := len(rows) - mostFilesInFull; more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more, the least pressing. Name a file or a folder to see them.", more))
	}
	for _, unchecked := range o.Unchecked[:min(len(o.Unchecked), mostFilesInFull)] {
		lines = append(lines, text.Line("Could not check "+unchecked+"."))
	}
	if more := len(o.Unchecked) - mostFilesInFull; more > 0 {
		lines = append(lines, fmt.Sprintf("Could not check %d more.", more))
	}
	return strings.Join(lines, "\n")
}

// Text implements tool.Result.
func (o Overlap) Text() string { return text.ForModel(o.ForUser()) }
