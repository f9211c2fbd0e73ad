package editor

import (
	"context"
	"os"
	"testing"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/testbed"
)

func TestAProjectIsReleasedOnceItsFolderHasGone(t *testing.T) {
	bed := testbed.New(t)
	finder := &Finder{
		Getenv: bed.Getenv, Windows: func(context.Context) []backend.Window { return nil },
		Settings: func() Settings { return Settings{Idle: time.Hour} },
	}
	defer finder.Close()
	for _, name := range []string{"kept", "deleted"} {
		v, err := finder.Open(t.Context(), bed.Dir(name))
		testbed.Must(t, err)
		testbed.Must(t, v.sync(t.Context()))
		v.Close()
	}
	testbed.Must(t, os.Remove(bed.Dir("deleted")))
	testbed.Eventually(t, "one project to be left", func() bool {
		finder.mu.Lock()
		defer finder.mu.Unlock()
		return len(finder.projects) == 1 && finder.projects[bed.Dir("kept")] != nil
	})
}
