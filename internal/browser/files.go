package browser

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
)

func saveInWorkspace(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fault.New(fault.InvalidArgument, "%s is not a file", path).WithHint("Choose another name.")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// keptFiles is how many screenshots, long results and downloads the state folder keeps of each, for all sessions.
const keptFiles = 200

// saveInState writes a file into a folder of our state, from which it removes the oldest.
func (b *Browser) saveInState(folder, extension string, data []byte, kept int) (string, error) {
	state := b.options.State
	folder = state.Browser(folder)
	path := filepath.Join(folder, time.Now().UTC().Format("20060102-150405.000000")+extension)
	if err := state.Write(path, data); err != nil {
		return "", state.Explain(err)
	}
	removeAllButLast(folder, slices.Sorted(slices.Values(statedir.Names(folder))), kept)
	return path, nil
}

// pruneFolder removes the oldest of files whose names don't tell their age.
func pruneFolder(folder string) {
	names, changed := statedir.Names(folder), map[string]time.Time{}
	for _, name := range names {
		changed[name] = statedir.ModTime(filepath.Join(folder, name))
	}
	slices.SortFunc(names, func(a, b string) int { return changed[a].Compare(changed[b]) })
	removeAllButLast(folder, names, keptFiles)
}

func removeAllButLast(folder string, names []string, kept int) {
	for _, name := range names[:max(0, len(names)-kept)] {
		_ = os.Remove(filepath.Join(folder, name))
	}
}
