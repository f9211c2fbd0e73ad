package relay_test

import (
	"os"
	"strings"
	"testing"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/natsd"
)

func TestAttachmentsQuietNotesAndWithdrawalsCross(t *testing.T) {
	t.Parallel()
	server := natsd.Start(t, "")
	laptop, build := join(t, server, "laptop"), join(t, server, "build")
	app, lib := laptop.session("app"), build.session("lib")
	laptop.sees("lib@build", peers.Idle)

	large := strings.Repeat("0123456789abcdef", 200_000)
	sent := app.message("send", "--quiet", "--to", "lib@build", "--attach", laptop.Write("large.bin", large), "--attach", laptop.Write("empty", ""), "Look")
	got := lib.message("listen")
	equal(t, "the text", got.Content, "Look")
	equal(t, "whether it is quiet", got.Metadata.Quiet, true)
	for i, want := range []string{large, ""} {
		data, err := os.ReadFile(got.Attachments[i].Path)
		testbed.Must(t, err)
		equal(t, "whether the copy is whole", string(data) == want, true)
		testbed.Contains(t, got.Attachments[i].Path, build.State)
	}
	app.awaitState(sent.ID, mailbox.Delivered)
	testbed.Contains(t, app.run("withdraw", sent.ID).Exits(1).Stderr, "it is delivered")

	queued := app.message("send", "--to", "lib@build", "never mind")
	lib.awaitMail(1)
	testbed.Contains(t, app.run("withdraw", queued.ID).Exits(0).Stdout, "has been asked")
	app.awaitState(queued.ID, mailbox.Withdrawn)
	lib.awaitMail(0)

	asking := app.start("ask", "--to", "lib@build", "Which port?")
	open := lib.message("listen")
	app.run("withdraw", open.ID).Exits(0)
	testbed.Contains(t, asking.Wait().Exits(1).Stderr, "has been withdrawn")
	testbed.Contains(t, lib.message("listen").Content, "app@laptop has withdrawn this question")
	equal(t, "open questions", lib.status().Inbox.Unanswered, 0)
	app.message("send", "--quiet", "--to", "lib@build", "no work")
	lib.awaitMail(1)
	testbed.Contains(t, app.run("watch", "lib@build").Exits(0).Stdout, "lib@build has finished")
	lib.message("listen")

	// A message never arrives without its files.
	laptop.stopRelay()
	broken := app.message("send", "--to", "lib@build", "--attach", laptop.Root+"/empty", "Look")
	testbed.Must(t, os.Remove(broken.Attachments[0].Path))
	laptop.connect()
	app.awaitState(broken.ID, mailbox.Undeliverable)
	testbed.Contains(t, app.message("listen").Content, "lib@build could not get an attachment")
	lib.awaitMail(0)
}
