package document

import (
	"bytes"
	"os"
	"path/filepath"
	"unicode/utf8"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// MaxSize is the largest file that is read.
const MaxSize = 16 << 20

// BOM is UTF-8's byte order mark. Editors hide it, so no text here holds it.
const BOM = "\ufeff"

// File is a text file as it lies on disk.
type File struct {
	Text   string
	HasBOM bool
	// UTF8 says that writing Text back would give the same bytes.
	UTF8 bool
}

// ReadFile reads the regular file at a real path.
func ReadFile(path string) (File, error) {
	data, err := statedir.ReadFile(path, MaxSize)
	if err != nil {
		return File{}, explain(path, err)
	}
	decoded := text.FromFile(data)
	if bytes.IndexByte(decoded, 0) >= 0 {
		return File{}, fault.New(fault.Unsupported, "%s is not a text file", text.Line(path)).WithHint("These tools work on text only.")
	}
	return File{Text: string(decoded), HasBOM: bytes.HasPrefix(data, []byte(BOM)), UTF8: utf8.Valid(data)}, nil
}

func explain(path string, err error) error {
	name := text.Line(path)
	info, statErr := os.Lstat(path)
	switch {
	case statedir.Missing(err):
		return fault.New(fault.NotFound, "there is no file %s", name).
			WithHint("%sA path is absolute, or relative to the workspace that editor_context names.", text.DidYouMean(filepath.Base(path), statedir.Names(filepath.Dir(path))))
	case statErr == nil && info.IsDir():
		return fault.New(fault.InvalidArgument, "%s is a folder", name).WithHint("Name one file in it.")
	case statErr == nil && !info.Mode().IsRegular():
		return fault.New(fault.InvalidArgument, "%s is not a regular file", name).WithHint("Name a text file.")
	case statErr == nil && info.Size() > MaxSize:
		return fault.New(fault.TooLarge, "%s has more than %d MiB", name, MaxSize>>20).WithHint("Use a command-line tool on it.")
	}
	return fault.New(fault.Failed, "%w", err).WithHint("Check the file's owner and modes.")
}
