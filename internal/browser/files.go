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

// keptFiles is how many screenshots, and how many long results, the state folder keeps for all sessions.
const keptFiles = 200

// saveInState writes a file into a folder of our state, from which it removes the oldest.
func (b *Browser) saveInState(folder, extension string, data []byte) (string, error) {
	state := b.options.State
	folder = state.Browser(folder)
	path := filepath.Join(folder, time.Now().UTC().Format("20060102-150405.000000")+extension)
	if err := state.Write(path, data); err != nil {
		return "", state.Explain(err)
	}
	names := slices.Sorted(slices.Values(statedir.Names(folder)))
	for _, name := range names[:max(0, len(names)-keptFiles)] {
		_ = os.Remove(filepath.Join(folder, name))
	}
	return path, nil
}
