package filelock_test

import (
	"errors"
	"path/filepath"
	"testing"

	"session-bridge/internal/filelock"
)

func TestLocksExcludeByNameAndCanBeProbed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := filelock.Share(path, "a")
	if err != nil {
		t.Fatal(err)
	}
	second, err := filelock.Share(path, "a")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := filelock.Try(path, "a"); !errors.Is(err, filelock.ErrHeld) {
		t.Fatalf("took a shared lock: %v", err)
	}
	first.Release()
	if !filelock.Held(path, "a") || filelock.Held(path, "b") {
		t.Fatal("want a held and b free")
	}
	second.Release()
	if filelock.Held(path, "a") {
		t.Fatal("still held")
	}
}
