package mailbox

import (
	"slices"
	"testing"

	"session-bridge/internal/testbed"
)

func TestAnotherProgramsIDIsNotTakenForOurs(t *testing.T) {
	sender, reader := twoBoxes(t)
	theirs := sender.Compose("reader", Note, "first")
	// A plain UUID is as long as an id of ours, and this one has a 7 where ours have their version.
	theirs.ID = "f47ac10b-58cc-4372-a567-0e02b2c3d479"
	testbed.Must(t, sender.Send(theirs))
	testbed.Must(t, sender.Send(sender.Compose("reader", Note, "second")))
	if found := slices.Collect(reader.FromOthers()); len(found) != 1 || found[0].ID != theirs.ID {
		t.Errorf("the mail from other programs is %v", found)
	}
	if newest := slices.Collect(Newest([]*Box{reader}, nil)); len(newest) != 2 || newest[1].Header.ID != theirs.ID {
		t.Errorf("the newest mail is %v", newest)
	}
}
