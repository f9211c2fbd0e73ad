package vscode

import (
	"encoding/json"
	"fmt"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"session-bridge/internal/fault"
)

// isStuck asks an extension that answers after hostTakes, and says then that its window has been silent for owed.
func isStuck(t *testing.T, load float64, hostTakes, owed time.Duration) bool {
	ours, theirs := net.Pipe()
	w := newWindow(record{Protocol: Protocol}, ours)
	w.loadPerCore = func() float64 { return load }
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		var ping struct{ ID int }
		_ = json.NewDecoder(theirs).Decode(&ping)
		time.Sleep(hostTakes) // on the bubble's clock
		fmt.Fprintf(theirs, `{"jsonrpc": "2.0", "id": %d, "result": {"silenceMs": %d}}`, ping.ID, owed.Milliseconds())
	}()
	silence, err := w.Silence(t.Context(), 0)
	w.Close()
	<-answered
	if err != nil && !fault.Is(err, fault.EditorBusy) {
		t.Fatal(err)
	}
	return err != nil || silence >= StuckAfter
}

func TestAWindowGetsUpToThreeTimesAsLongUnderLoad(t *testing.T) {
	for _, c := range []struct {
		load  float64
		delay time.Duration
		stuck bool
	}{
		{0, 7 * time.Second, false},
		{2, 9 * time.Second, true},
		{4, 15 * time.Second, false},
		{4, 17 * time.Second, true},
		{1000, 23 * time.Second, false},
		{1000, 25 * time.Second, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			host, renderer := isStuck(t, c.load, c.delay, 0), isStuck(t, c.load, 0, c.delay)
			if host != c.stuck || renderer != c.stuck {
				t.Errorf("%+v: a slow extension host is stuck: %v; a slow renderer: %v", c, host, renderer)
			}
		})
	}
}
