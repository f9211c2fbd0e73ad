package mailbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
)

// Closed is how far Close has come.
type Closed struct {
	// Returned counts the messages that went back.
	Returned int
	// Stuck maps each message that a reader would not let go of to that reader. A later Close finishes the job.
	Stuck map[string]filelock.Holder
}

// Close sends back all waiting mail and unanswered questions, and removes the session's folder. It waits at most
// timeout for all readers together. After a crash anybody may run it again.
func (b *Box) Close(ctx context.Context, reason string, timeout time.Duration) (Closed, error) {
	c := closing{b, Closed{Stuck: map[string]filelock.Holder{}}, reason, timeout}
	err := c.run(ctx)
	return c.Closed, b.dir.Explain(err)
}

type closing struct {
	*Box
	Closed
	reason  string
	timeout time.Duration
}

func (c *closing) run(ctx context.Context) error {
	var before []string
	for removed := false; !removed; {
		// Only an empty inbox can be removed, so no late message is lost with it.
		for _, name := range statedir.Names(c.Inbox()) {
			if filepath.Ext(name) != ".json" || name[0] == '.' {
				_ = os.RemoveAll(filepath.Join(c.Inbox(), name))
			}
		}
		err := os.Remove(c.Inbox())
		if removed = err == nil || statedir.Missing(err); !removed && !errors.Is(err, fs.ErrExist) {
			return err
		}
		left := statedir.Names(c.Inbox())
		if unchanged := len(left) > 0 && slices.Equal(left, before); unchanged && len(c.Stuck) > 0 {
			return nil
		} else if unchanged {
			return fault.New(fault.Failed, "the session has stopped, but %s can't be cleared away", filepath.Join(c.Inbox(), left[0])).
				WithHint("Remove that file; the next start finishes the rest.")
		}
		before = left
		ids := slices.Concat(c.ids(taken), c.ids(open))
		for m := range c.Waiting() {
			ids = append(ids, m.ID)
		}
		for _, id := range ids {
			if err := errors.Join(ctx.Err(), c.closeOne(ctx, id)); err != nil {
				return err
			}
		}
	}
	if len(c.Stuck) > 0 {
		return nil
	}
	return os.RemoveAll(c.mark())
}

func (c *closing) closeOne(ctx context.Context, id string) error {
	lock, err := c.tryLock(id)
	if errors.Is(err, filelock.ErrHeld) && c.timeout > 0 {
		began := time.Now()
		ctx, cancel := context.WithTimeout(ctx, c.timeout)
		defer cancel()
		lock, err = c.lock(ctx, id)
		c.timeout -= time.Since(began)
	}
	if errors.Is(err, filelock.ErrHeld) || fault.Is(err, fault.Timeout) {
		c.Stuck[id] = filelock.HolderOf(c.dir.LockFile(c.ID), lockName(id))
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Release()
	delete(c.Stuck, id)
	m, from, err := c.find(id)
	if err != nil {
		c.setAside(c.path(from, id), err)
		return nil
	}
	if statedir.Exists(c.path(received, id)) {
		return c.file(id)
	}
	if err = c.sendBack(m, c.reason); err == nil && m.Type.Traits().GoesBack {
		c.Returned++
	}
	return err
}
