package claudetty

import (
	"os"
	"testing"
	"time"

	"session-bridge/internal/testbed"
)

func TestOnlyAnAbandonedLockIsTakenOver(t *testing.T) {
	lock := t.TempDir()
	if tryLock(lock) {
		t.Fatal("took a lock that is in use")
	}
	testbed.Must(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Minute)))
	if !tryLock(lock) {
		t.Fatal("an abandoned lock stays in the way")
	}
}
