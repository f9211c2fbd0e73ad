//go:build bench

package bench

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// runningTop is `bridge top` on a terminal of 200 by 50.
type runningTop struct {
	t        *testing.T
	terminal *os.File
	pid      int
	quit     func()
}

func startTop(t *testing.T, bed *testbed.Bed) runningTop {
	cmd := bed.Command(bed.Root, testbed.Binary(t), "top")
	cmd.Env = bed.Env("TERM=xterm-256color", "LANG=C.UTF-8")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 50})
	testbed.Must(t, err)
	return runningTop{t, terminal, cmd.Process.Pid, func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		terminal.Close()
	}}
}

// draws reads until the terminal has been sent that text.
func (r runningTop) draws(text string) {
	defer time.AfterFunc(testbed.Patience, r.quit).Stop()
	buffer := make([]byte, 1<<16)
	for drawn := ""; !strings.Contains(drawn, text); {
		n, err := r.terminal.Read(buffer)
		if drawn += string(buffer[:n]); err != nil {
			r.t.Fatalf("top has not drawn %q, but %q", text, drawn)
		}
	}
}

func TestMeshTop(t *testing.T) {
	const rounds, window = 25, 30 * time.Second
	bed := testbed.New(t)
	first := addSessions(bed, 200)[0]
	version := process(bed, bed.Root, "", testbed.Binary(t), "version")
	var starts, frames, changes []time.Duration
	for range rounds {
		var top runningTop
		starts = append(starts, timed(version))
		frames = append(frames, timed(func() {
			top = startTop(t, bed)
			top.draws("q quit")
		}))
		top.quit()
	}
	reportRatio(t, "the first frame of top with 200 sessions / bridge version", median(frames), median(starts), 5)

	top := startTop(t, bed)
	defer top.quit()
	top.draws("q quit")
	for round := range rounds {
		// Only the cells that change are drawn, so the two texts have none in common.
		summary := []string{"ABCDEFGH", "STUVWXYZ"}[round%2]
		time.Sleep(300 * time.Millisecond)
		changes = append(changes, timed(func() {
			_, err := peers.Registry{Dir: statedir.Dir(bed.State)}.Update(context.Background(), first.ID, func(session *peers.Session) error {
				session.Summary = summary
				return nil
			})
			testbed.Must(t, err)
			top.draws(summary)
		}))
	}
	report(t, "from a change to the screen of top", ms(median(changes)), "200 ms", median(changes) <= 200*time.Millisecond)

	go func() { _, _ = io.Copy(io.Discard, top.terminal) }()
	before := cpuTime(t, top.pid)
	time.Sleep(window)
	share, memory := 100*float64(cpuTime(t, top.pid)-before)/float64(window), residentMB(t, top.pid)
	report(t, "an idle top", fmt.Sprintf("%.1f MB, %.2f%% of a core", memory, share), "under 40 MB and 1%", memory < 40 && share < 1)
}
