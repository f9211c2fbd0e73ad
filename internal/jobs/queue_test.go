package jobs

import (
	"os"
	"testing"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

func TestAFullQueueRefusesUntilARunnerDies(t *testing.T) {
	s := store{statedir.Dir(t.TempDir())}
	testbed.Must(t, os.MkdirAll(s.path(), statedir.DirMode))
	join := func(forkOf string) (*filelock.Lock, error) {
		r := &record{Status: Status{Job: Job{ID: newID(), CreatedAt: now(), ForkOf: forkOf}}}
		runner, err := filelock.Share(s.locks(), r.Job.ID)
		testbed.Must(t, err)
		t.Cleanup(runner.Release)
		return runner, s.queueOf(r).join()
	}
	var last *filelock.Lock
	for range MaxQueued {
		var err error
		last, err = join("")
		testbed.Must(t, err)
	}
	if _, err := join(""); !fault.Is(err, QueueFull) {
		t.Fatalf("one too many: %v", err)
	}
	_, err := join("a-peer")
	testbed.Must(t, err)

	last.Release()
	_, err = join("")
	testbed.Must(t, err)
}
