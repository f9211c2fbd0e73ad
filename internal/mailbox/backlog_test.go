package mailbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

func twoBoxes(t *testing.T) (sender, reader *Box) {
	dir := statedir.Dir(t.TempDir())
	for _, folder := range []string{dir.Session("reader", "inbox"), dir.History("reader", "received"), dir.LockFiles()} {
		testbed.Must(t, os.MkdirAll(folder, statedir.DirMode))
	}
	return Open(dir, Owner{ID: "sender"}), Open(dir, Owner{ID: "reader"})
}

func TestOrderHoldsWhenTheClockStepsBack(t *testing.T) {
	sender, reader := twoBoxes(t)
	first := sender.Compose("reader", Note, "0")
	first.ID = withIDTime(first.ID, time.Now().Add(time.Hour))
	testbed.Must(t, sender.Send(first))
	const count = 2 * shortBacklog
	for i := 1; i < count; i++ {
		m, err := sender.ComposeInTurn("reader", Note, fmt.Sprint(i), Staged{}, 1000)
		testbed.Must(t, err)
		testbed.Must(t, sender.Send(m))
		if m.Time().After(time.Now()) {
			t.Fatalf("the message says that it was written at %v", m.Time())
		}
	}
	read := 0
	for m := range reader.Waiting() {
		if got := reader.Received(m.ID).Content; got != fmt.Sprint(read) {
			t.Fatalf("message %s came in place %d", got, read)
		}
		read++
	}
	if read != count {
		t.Fatalf("%d messages wait", read)
	}
}

func TestAHeaderIsTheMessageWithoutItsText(t *testing.T) {
	sender, reader := twoBoxes(t)
	var files Staged
	testbed.Must(t, files.Add(sender.dir, "a.txt", strings.NewReader("a")))
	for _, content := range []string{"short", strings.Repeat(`","inReplyTo":"x","content":"\`, 9000), strings.Repeat(`\`, 40_000)} {
		m, err := sender.ComposeInTurn("reader", Query, content, files, 0)
		testbed.Must(t, err)
		testbed.Must(t, sender.Send(m))
		header, err := reader.readHeader(inbox, m.ID)
		testbed.Must(t, err)
		if m.Content = ""; fmt.Sprint(header) != fmt.Sprint(m) {
			t.Errorf("got %v, want %v", header, m)
		}
		if short := withoutText(reader.path(inbox, m.ID)); len(content) > 100 && (short == nil || len(short) > 1000) {
			t.Errorf("a long message's header has %d bytes", len(short))
		}
	}
}

func TestAQuestionComesAgainThoughNoFileCanBeWritten(t *testing.T) {
	sender, reader := twoBoxes(t)
	question := sender.Compose("reader", Query, "Which port?")
	testbed.Must(t, sender.Send(question))
	claim, err := reader.Claim(question.ID)
	testbed.Must(t, err)
	testbed.Must(t, claim.Delivered("holder"))

	// With a file in the place of the temporary folder, every write fails, as on a full disk.
	temp := filepath.Clean(reader.dir.Temp(""))
	testbed.Must(t, errors.Join(os.Remove(temp), os.WriteFile(temp, nil, 0o600)))
	claim.Requeue()
	reader.Dismiss("holder")
	testbed.Must(t, os.Remove(temp))

	reader.Recover(func(string) bool { return false })
	if again, err := reader.Claim(question.ID); again == nil || !again.Message.Redelivered {
		t.Fatalf("the question has come again as %+v, %v", again, err)
	}
}

func TestASlowerSenderDoesNotSetTheNewestIDBack(t *testing.T) {
	sender, reader := twoBoxes(t)
	for range shortBacklog + 1 {
		testbed.Must(t, sender.Send(sender.ComposeNotice("reader", Note, "x")))
	}
	ahead := withIDTime(newID(), time.Now().Add(time.Hour))
	reader.addToTally(ahead, 1)
	reader.addToTally(newID(), 1)
	if next := sender.ComposeNotice("reader", Note, "x"); next.ID <= ahead {
		t.Fatalf("%s would be read before %s", next.ID, ahead)
	}
}

func TestMailThatAnotherProgramHasReadDoesNotFillItsInbox(t *testing.T) {
	sender, _ := twoBoxes(t)
	testbed.Must(t, os.MkdirAll(sender.other("foreign").Inbox(), statedir.DirMode))
	for _, status := range []string{"read", "read", "pending", "pending"} {
		m, err := sender.ComposeInTurn("foreign", Note, "x", Staged{}, 2)
		testbed.Must(t, err)
		m.Status = status
		testbed.Must(t, sender.Send(m))
	}
	if _, err := sender.ComposeInTurn("foreign", Note, "x", Staged{}, 2); !fault.Is(err, InboxFull) {
		t.Fatalf("a third unread message gets %v", err)
	}
}

func TestOnlyTheAttachmentsOfWaitingMailFillAnInbox(t *testing.T) {
	sender, reader := twoBoxes(t)
	var files Staged
	testbed.Must(t, files.Add(sender.dir, "big.txt", strings.NewReader(strings.Repeat("x", 3*BytesPerMessage))))
	big, err := sender.ComposeInTurn("reader", Note, "x", files, 0)
	testbed.Must(t, err)
	testbed.Must(t, sender.Send(big))
	testbed.Must(t, sender.Send(sender.ComposeNotice("reader", Note, "small")))
	if _, err := sender.ComposeInTurn("reader", Note, "x", Staged{}, 5); !fault.Is(err, InboxFull) {
		t.Fatalf("beside a large attachment, a message gets %v", err)
	}
	claim, err := reader.Claim(big.ID)
	testbed.Must(t, err)
	testbed.Must(t, claim.Delivered(""))
	_, err = sender.ComposeInTurn("reader", Note, "x", Staged{}, 2)
	testbed.Must(t, err)
}
