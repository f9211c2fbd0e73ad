package relay

import (
	"errors"
	"os"
	"strings"
	"testing"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// Any other error would hold this message, and all later ones of its sender, for ever.
func TestAMessageThatCannotFitWithItsAttachmentsGoesBack(t *testing.T) {
	dir := statedir.Dir(t.TempDir())
	testbed.Must(t, os.MkdirAll(dir.Session("reader", "inbox"), statedir.DirMode))
	in := &inbound{link: &link{relay: &relay{Options: Options{Dir: dir}}}}
	from := &standIn{Session: &peers.Session{ID: "sender"}}
	for size, want := range map[int]error{1: nil, mailbox.MaxText - 20: errBadParcel} {
		m := boxOf(dir, from.Session).Compose("reader", mailbox.Note, strings.Repeat("x", size))
		m.Attachments = mailbox.Attachments{{Name: "empty.txt"}}
		if err := in.fetchAttachments(t.Context(), from, m, [][]piece{nil}); !errors.Is(err, want) {
			t.Errorf("with %d bytes of text: got %v, want %v", size, err, want)
		}
	}
}
