//go:build bench

package bench

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/fsnotify/fsnotify"

	"session-bridge/internal/testbed"
)

// TestMain lets this binary play the floor's other process.
func TestMain(m *testing.M) {
	if root := os.Getenv("FLOOR_ECHO"); root != "" {
		fmt.Fprintln(os.Stderr, echo(root))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// floorEnd is the least that a durable mailbox can do: write, fsync, rename, file event, folder fsync.
type floorEnd struct {
	root, peer string
	events     *fsnotify.Watcher
	sent       int
}

func openFloorEnd(root, own, peer string) (*floorEnd, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	return &floorEnd{root: root, peer: peer, events: events}, events.Add(filepath.Join(root, own))
}

func (e *floorEnd) send() error {
	e.sent++
	temp := filepath.Join(e.root, "tmp", e.peer)
	file, err := os.Create(temp)
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 300))
	if err = errors.Join(err, file.Sync(), file.Close(), os.Rename(temp, filepath.Join(e.root, e.peer, strconv.Itoa(e.sent)))); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Join(e.root, e.peer))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (e *floorEnd) receive() error {
	for event := range e.events.Events {
		if event.Has(fsnotify.Create) {
			_, err := os.ReadFile(event.Name)
			return errors.Join(err, os.Remove(event.Name))
		}
	}
	return io.EOF
}

func echo(root string) error {
	end, err := openFloorEnd(root, "far", "near")
	for err == nil {
		if err = end.send(); err == nil {
			err = end.receive()
		}
	}
	return err
}

// floorTrip returns work that makes one round trip between two resident processes, on the Bed's file system.
func floorTrip(bed *testbed.Bed) func() {
	root := bed.Dir("floor")
	for _, folder := range []string{"tmp", "near", "far"} {
		bed.Dir("floor/" + folder)
	}
	end, err := openFloorEnd(root, "near", "far")
	testbed.Must(bed.T, err)
	bed.T.Cleanup(func() { _ = end.events.Close() })
	self, err := os.Executable()
	testbed.Must(bed.T, err)
	far := bed.Command(root, self)
	far.Env = bed.Env("FLOOR_ECHO=" + root)
	bed.Start(far)
	testbed.Must(bed.T, end.receive())
	return func() {
		testbed.Must(bed.T, end.send())
		testbed.Must(bed.T, end.receive())
	}
}
