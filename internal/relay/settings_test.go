package relay

import (
	"testing"

	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

func TestTheDefaultNameOutlastsARenameButNotAMove(t *testing.T) {
	dir := statedir.Dir(t.TempDir())
	for _, step := range []struct{ host, machine, want string }{
		{"Annas-MacBook.local", "one", "Annas-MacBook"},
		{"dhcp-10-0-0-7.cafe.example", "one", "Annas-MacBook"},
		{"desktop", "two", "desktop"},
	} {
		if got, err := keepDefaultHost(dir, proc.Place{Host: step.host, Machine: step.machine}); got != step.want || err != nil {
			t.Errorf("as %s the relay is called %q, want %q (%v)", step.host, got, step.want, err)
		}
	}
}
