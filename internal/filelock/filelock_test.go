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

func TestASecondReleaseLeavesOtherLocksAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := filelock.Try(path, "a")
	if err != nil {
		t.Fatal(err)
	}
	first.Release()
	// This one gets the descriptor that the first has given up.
	second, err := filelock.Try(path, "a")
	if err != nil {
		t.Fatal(err)
	}
	defer second.Release()
	if first.Release(); !filelock.Held(path, "a") {
		t.Fatal("the second lock was released")
	}
}
