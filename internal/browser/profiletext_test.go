package browser

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/trace"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/testbed"
)

func TestAProfileStaysUnderFourKilobytes(t *testing.T) {
	long := strings.Repeat("é<\x1b", 500)
	cost := trace.Cost{Milliseconds: 9, Library: long, Function: &sources.Position{Function: long, File: long, Note: long}}
	requests := slices.Repeat([]capture.Request{{ID: "r1", URL: long}}, shownRequests)
	said := Profile{
		Path: strings.Repeat("p", 300), Load: &Load{LargestElement: long}, Notes: []string{long, long},
		Slowest: requests, Largest: requests,
		Summary: trace.Summary{
			Functions: slices.Repeat([]trace.Cost{cost}, shownFunctions),
			LongTasks: slices.Repeat([]trace.Task{{Mostly: &cost}}, shownTasks),
		},
	}.Text()
	if testbed.Contains(t, said, "Long tasks", " large: "); len(said) >= 4096 {
		t.Fatalf("%d bytes", len(said))
	}
}

func TestAProfileSaysWhenItLacksTheFirstRequests(t *testing.T) {
	for count, want := range map[int]bool{1000: false, 1200: true} {
		network := capture.NewNetwork()
		request := func(id int) {
			params := fmt.Appendf(nil, `{"requestId":"%d","request":{"url":"http://a.test/"}}`, id)
			network.Observe("t1", wire.Event{Method: "Network.requestWillBeSent", Params: params})
		}
		request(-1) // This one came before the recording.
		start := network.Cursor()
		for id := range count {
			request(id)
		}
		var profile Profile
		profile.addRequests(network.Since("t1", start), network.DroppedSince(start))
		if said := profile.Text(); strings.Contains(said, "leave out") != want || strings.Contains(said, "first 200 requests") != want {
			t.Errorf("%d requests gave %s", count, said)
		}
	}
}
