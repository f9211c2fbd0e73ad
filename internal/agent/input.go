package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// This file reads what several agents pass to hooks in the same form.

// DecodeEvent reads a hook's stdin into a struct. A field whose type has changed with a release is left empty.
func DecodeEvent(data []byte, into any) error {
	err := json.Unmarshal(text.FromFile(data), into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return fault.New(fault.InvalidArgument, "stdin holds no hook event").WithHint("An agent runs this command; it is not for typing.")
	}
	return nil
}

// ToolInput is a tool call's arguments.
type ToolInput map[string]any

// Text returns the first of those arguments that is a string and not empty.
func (in ToolInput) Text(keys ...string) string {
	for _, key := range keys {
		if value, _ := in[key].(string); value != "" {
			return value
		}
	}
	return ""
}

// Describe completes a Tool whose Name and files are set. One whose name has the prefix is bridge's own.
func (t *Tool) Describe(in ToolInput, ownPrefix, folder string) {
	if own, ours := strings.CutPrefix(t.Name, ownPrefix); ours {
		arguments, _ := json.Marshal(in)
		if t.Own, t.Arguments = own, string(arguments); in == nil {
			t.Arguments = "{}"
		}
	}
	var files []string
	for _, path := range append([]string{t.Reads}, t.Writes...) {
		if path != "" {
			files = append(files, strings.TrimPrefix(path, folder+"/"))
		}
	}
	t.Subject = cmp.Or(strings.Join(files, ", "), in.Text("command", "pattern", "url", "query", "peer", "description"))
}

// PatchedFiles lists the files that a patch for the apply_patch tool adds, changes, deletes or moves.
func PatchedFiles(patch string) (paths []string) {
	inUpdate := false
	for line := range strings.Lines(patch) {
		// In an update, a line that begins with a space is the file's own text. Elsewhere the tool allows an indent.
		if !inUpdate {
			line = strings.TrimSpace(line)
		}
		header, path, _ := strings.Cut(line, ": ")
		switch header {
		case "*** Add File", "*** Delete File", "*** Update File", "*** Move to":
			paths = append(paths, strings.TrimSpace(path))
			inUpdate = header == "*** Update File" || header == "*** Move to"
		}
	}
	return paths
}

// LastLines returns the lines in the last 256 KiB of a transcript, of which the first and the last may be incomplete.
func LastLines(path string) []string {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	end, _ := file.Seek(0, io.SeekEnd)
	tail := make([]byte, min(end, 256<<10))
	n, _ := file.ReadAt(tail, end-int64(len(tail)))
	return strings.Split(string(tail[:n]), "\n")
}
