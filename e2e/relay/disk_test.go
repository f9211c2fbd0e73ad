package relay_test

import (
	"strings"
	"testing"

	"session-bridge/internal/doctor"
	"session-bridge/internal/mailbox"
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
