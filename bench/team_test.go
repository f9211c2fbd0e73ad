//go:build bench

package bench

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/natsd"
)

func TestTeamAskingSeveral(t *testing.T) {
	bed := testbed.New(t)
	ask := []string{"ask", "What changed?"}
	for i := range 20 {
		answeringAs(bed, fmt.Sprint("library", i))
		ask = append(ask, "--to", fmt.Sprint("library", i))
	}
	app := bed.Dir("app")
	bed.Bridge(app, "start").Exits(0)
	times := medians(100, process(bed, app, "", testbed.Binary(t), ask[:4]...), process(bed, app, "", testbed.Binary(t), ask...))
	reportRatio(t, "bridge ask to 20 instant responders / to one", times[1], times[0], 4)
}

func TestTeamWatch(t *testing.T) {
	bed := testbed.New(t)
	worker := bed.Dir("worker")
	hook := func(name string) {
		cmd := bed.Command(worker, testbed.Binary(t), "hook")
		cmd.Env = bed.Env("CLAUDECODE=1", "CLAUDE_PID="+strconv.Itoa(os.Getpid()), "CLAUDE_CODE_SESSION_ATTENDED=1")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"c1","cwd":%q}`, name, worker))
		bed.Run(cmd).Exits(0)
	}
	var slowest time.Duration
	for round := range 20 {
		hook("UserPromptSubmit")
		watch := bed.StartBridge(bed.Root, "watch", "worker")
		time.Sleep(time.Duration(100+17*round) * time.Millisecond) // The turn's length.
		slowest = max(slowest, timed(func() {
			hook("Stop")
			watch.Wait().Exits(0)
		}))
	}
	report(t, "from the start of a turn's last hook to the exit of watch, slowest of 20", ms(slowest), "200 ms", slowest < 200*time.Millisecond)
}

// attachmentPeaks sends a file across a relay, and returns the peak memory of each process on its way.
func attachmentPeaks(t *testing.T, size int64) (peaks []float64) {
	server, here, there := natsd.Start(t, ""), testbed.New(t), testbed.New(t)
	relays := []*testbed.Process{
		here.Start(metered(here, here.Root, "relay", "--url", server.URL(), "--host", "here")),
		there.Start(metered(there, there.Root, "relay", "--url", server.URL(), "--host", "there")),
	}
	there.Bridge(there.Dir("lib"), "start").Exits(0)
	testbed.Eventually(t, "the other host", func() bool { return strings.Contains(here.Bridge(here.Root, "peers").Stdout, "lib@there") })
	file, err := os.Create(here.Root + "/data")
	testbed.Must(t, err)
	_, err = io.CopyN(file, repeated('x'), size)
	testbed.Must(t, err)
	testbed.Must(t, file.Close())
	send := here.Start(metered(here, here.Root, "send", "--to", "lib@there", "--attach", "data", "Look"))
	listen := there.Start(metered(there, there.Dir("lib"), "listen"))
	testbed.Contains(t, listen.Wait().Exits(0).Stdout, "ATTACHMENT=")
	for _, relay := range relays {
		testbed.Must(t, relay.Cmd.Process.Signal(syscall.SIGTERM))
	}
	for _, each := range []*testbed.Process{send, relays[0], relays[1], listen} {
		each.Wait().Exits(0)
		peaks = append(peaks, peakMB(t, each.Cmd))
	}
	return peaks
}

func TestTeamAttachmentMemory(t *testing.T) {
	small, large := attachmentPeaks(t, 1), attachmentPeaks(t, 64<<20)
	for i, name := range []string{"send", "the sending relay", "the receiving relay", "listen"} {
		added := large[i] - small[i]
		report(t, "what a 64 MiB attachment adds to "+name, fmt.Sprintf("%.1f MB, to %.1f MB", added, small[i]), "under 16 MB", added < 16)
	}
}
