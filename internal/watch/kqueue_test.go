package watch

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"session-bridge/internal/testbed"
)

func TestACrowdedFolderIsNotWatchedWhereEachFileCostsADescriptor(t *testing.T) {
	defer func(before bool) { opensEveryFile = before }(opensEveryFile)
	opensEveryFile = true
	// The rescans are made by hand, so that no goroutine reads the variable after the test.
	w, folder := &Watcher{}, t.TempDir()
	w.Subscribe(folder)
	close(w.stop)
	defer w.events.Close()
	watches := func() int {
		w.rescan()
		return len(w.events.WatchList())
	}
	for i := range crowded {
		if i == crowded-1 && watches() != 1 {
			t.Fatal("a folder below the limit is not watched")
		}
		testbed.Must(t, os.WriteFile(filepath.Join(folder, strconv.Itoa(i)), nil, 0o600))
	}
	if watches() != 0 {
		t.Fatal("a crowded folder is still watched")
	}
	if testbed.Must(t, os.Remove(filepath.Join(folder, "0"))); watches() != 1 {
		t.Fatal("a folder that has room again is not watched")
	}
}
