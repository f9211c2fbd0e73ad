package relay_test

import (
	"os"
	"strings"
	"testing"

	"session-bridge/internal/doctor"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/testbed"
)

func TestMailWaitsInOrderWhileTheDiskIsFull(t *testing.T) {
	t.Parallel()
	_, sender, lib := twoHosts(t, "")
	build := lib.host
	build.stopRelay()
	// A limit on file size fails a write as a full disk does.
	limited := append([]string{"-c", `ulimit -f 32; exec "$0" "$@"`, testbed.Binary(t)}, build.flags...)
	build.relay = build.Start(build.Command(build.Root, "sh", limited...))
	build.logs("Connected to")

	large := sender.message("send", "--to", "lib@build", strings.Repeat("x", 100_000))
	small := sender.message("send", "--to", "lib@build", "this one would fit")
	build.logs("no room in the state folder")
	var check doctor.Check
	testbed.Eventually(t, "the doctor to find the fault", func() bool {
		check = build.doctor()
		return check.Status == doctor.Failed
	})
	testbed.Contains(t, check.Detail, "no room")
	testbed.Contains(t, check.Fix, "Free some space")
	equal(t, "the mail that has arrived", lib.status().Inbox.Pending, 0)
	equal(t, "the large note's state", sender.stateOf(large.ID), mailbox.Queued)

	build.stopRelay()
	build.connect()
	equal(t, "the first note", lib.message("listen").Content, large.Content)
	equal(t, "the second note", lib.message("listen").ID, small.ID)
}

func TestALetterThatCannotBeWrittenHoldsUpOnlyItsOwnLane(t *testing.T) {
	t.Parallel()
	_, app, lib := twoHosts(t, "")
	docs := lib.host.session("docs")
	app.host.sees("docs@build", peers.Idle)
	// A link to itself in place of a folder fails a write for root too.
	block := func(folder string) (unblock func()) {
		testbed.Must(t, os.RemoveAll(folder))
		testbed.Must(t, os.Symlink(folder, folder))
		return func() {
			testbed.Must(t, os.Remove(folder))
			testbed.Must(t, os.MkdirAll(folder, 0o700))
		}
	}
	standIn := app.host.peer("lib@build").SessionID
	for _, side := range []struct {
		host   *host
		folder string
	}{
		{lib.host, lib.inbox()},
		{app.host, app.host.State + "/sessions/" + standIn + "/taken"},
	} {
		unblock := block(side.folder)
		first := app.message("send", "--to", "lib@build", "first")
		second := app.message("send", "--to", "lib@build", "second")
		side.host.logs("is held up")
		other := app.message("send", "--to", "docs@build", "for another session")
		equal(t, "the other session's note", docs.message("listen").ID, other.ID)
		testbed.Contains(t, side.host.doctor().Detail, "is held up")
		equal(t, "the held note's state", app.stateOf(first.ID), mailbox.Queued)

		unblock()
		equal(t, "the first note", lib.message("listen").ID, first.ID)
		equal(t, "the second note", lib.message("listen").ID, second.ID)
		side.host.logs("no longer held up")
		equal(t, "the doctor's verdict", side.host.doctor().Status, doctor.Passed)
		app.awaitState(second.ID, mailbox.Delivered)
	}
}
