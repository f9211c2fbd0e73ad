package proc

import (
	"os"
	"testing"
)

func TestAProcessIsKnownWhateverItsHostIsCalled(t *testing.T) {
	self, _ := Find(os.Getpid())
	home := Place{Host: "home", Machine: "m1", Boot: "b1", Namespace: "n1"}
	for _, c := range []struct {
		name           string
		recorded, here Place
		life           Life
		same           bool
	}{
		{"unchanged", home, home, Running, true},
		{"renamed", home, Place{"cafe", "m1", "b1", "n1"}, Running, true},
		{"renamed, and recorded without a machine", Place{"cafe", "", "b1", "n1"}, home, Running, true},
		{"restarted", home, Place{"home", "m1", "b2", "n1"}, Ended, false},
		{"restarted and renamed", home, Place{"cafe", "m1", "b2", "n1"}, Ended, false},
		{"restarted, and recorded without a machine", Place{"home", "", "b0", "n1"}, home, Ended, false},
		{"another machine", home, Place{"work", "m2", "b2", "n1"}, Unknowable, false},
		{"two machines without ids", Place{"a", "", "b1", "n1"}, Place{"b", "", "b2", "n1"}, Unknowable, false},
		{"a container", home, Place{"home", "m1", "b1", "n2"}, Unknowable, false},
		{"a sandbox that hides the boot", home, Place{"home", "m1", "", "n1"}, Unknowable, true},
		{"recorded in that sandbox", Place{"home", "m1", "", "n1"}, home, Unknowable, true},
	} {
		recorded, found := self, self
		recorded.Place, found.Place = c.recorded, c.here
		life, _ := recorded.inspectFrom(c.here, func(string) string { return c.here.Machine })
		if same := recorded.Is(found); life != c.life || same != c.same {
			t.Errorf("%s: life %v and same %v, want %v and %v", c.name, life, same, c.life, c.same)
		}
	}
}
