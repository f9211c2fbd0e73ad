package jobs_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"session-bridge/internal/jobs"
	"session-bridge/internal/testbed"
)

func TestPagesAddUpToTheResult(t *testing.T) {
	want := strings.Repeat("é語😀<\"\\\x1b\n", 9000) + "end"
	r := withModel(t, says(want))
	first := r.succeeded(r.task("say a lot"))
	got, pages := first.Result, 1
	for cursor := first.NextCursor; cursor != ""; pages++ {
		page := r.call("claude_job_result", args{"job_id": first.Job.ID, "cursor": cursor})
		if strings.ContainsRune(page.Result, utf8.RuneError) {
			t.Fatalf("page %d splits a character", pages)
		}
		got, cursor = got+page.Result, page.NextCursor
	}
	if got != want || pages < 5 || first.Bytes != int64(len(want)) {
		t.Errorf("%d pages hold %d bytes of %d", pages, len(got), len(want))
	}
	if printed := r.Bridge(r.Root, "job", "result", first.Job.ID).Exits(0).Stdout; printed != want {
		t.Errorf("the command printed %d other bytes", len(printed))
	}

	_, signature, _ := strings.Cut(first.NextCursor, "-")
	othersCursor := r.succeeded(r.task("again")).NextCursor
	for _, cursor := range []string{"1-" + signature, first.NextCursor + "0", "0", "-1", "../prompt.txt", othersCursor} {
		r.mcp().Fails("claude_job_result", args{"job_id": first.Job.ID, "cursor": cursor}, "invalid-cursor")
	}
}

// The real client prints its answer twice, so only a stand-in can give one 20 MB line under the cap.
func TestOneHugeLineSucceedsInBoundedMemory(t *testing.T) {
	r := withStandIn(t, `
peak() { grep VmHWM /proc/$PPID/status | tr -dc 0-9; }
note before "$(peak)"
cat $HERE/line
# A pipe holds less than this, so the runner is past the long line once it has been written.
yes '{}' | head -c 300000
note after "$(peak)"`)
	want := strings.Repeat("語😀\n0123456789", 20_000_000/19)
	line, err := json.Marshal(args{"type": "result", "subtype": "success", "result": want})
	testbed.Must(t, err)
	r.Write("line", string(line)+"\n")

	report := r.succeeded(r.finished(r.task("go", "execution", async).Job.ID))
	if got := r.read(r.jobFolders()[0] + "/result.txt"); got != want || report.Bytes != int64(len(want)) || !strings.HasPrefix(want, report.Result) {
		t.Errorf("the result has %d bytes of %d", len(got), len(want))
	}
	if runtime.GOOS == "linux" {
		var before, after int
		_, err := fmt.Sscan(r.noted("before")+" "+r.noted("after"), &before, &after)
		testbed.Must(t, err)
		t.Logf("the runner's peak went from %d to %d KiB", before, after)
		allowed := 2 * len(line) >> 10
		if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			allowed *= 4 // the race detector shadows all memory
		}
		if after-before > allowed {
			t.Error("the runner held the line twice")
		}
	}
}

func TestTooMuchOutputStopsTheJob(t *testing.T) {
	r := withStandIn(t, `note client $$; init; say "so far"; eval "$(cat)"; result never`)
	for _, flood := range []string{
		`yes "{\"type\":\"noise\",\"text\":\"$(printf %050000d 0)\"}"`,
		`tr '\0' x </dev/zero`,
		`tr '\0' x </dev/zero >&2`,
	} {
		report := r.ended(r.finished(r.task(flood, "execution", async).Job.ID), jobs.OutputLimited, "output-limited")
		if report.Result != "so far\n" {
			t.Errorf("%s: result %.100q", flood, report.Result)
		}
		r.gone("client")
	}
}
