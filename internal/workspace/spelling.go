package workspace

import (
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// respell gives an existing path as the disk spells it. The usual macOS file system ignores letter case and the form of
// accents, and neither the shell nor EvalSymlinks corrects what was typed. stored asks the system for a file's path.
func respell(path string, stored func(path string) string) string {
	// For a hard link, or across a firm link, the system may give another path altogether.
	if found := stored(path); strings.EqualFold(norm.NFC.String(found), norm.NFC.String(path)) {
		return found
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(respell(parent, stored), filepath.Base(path))
	}
	return path
}
