package browser

import (
	"slices"
	"strings"
	"testing"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/trace"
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
