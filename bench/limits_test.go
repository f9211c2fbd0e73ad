//go:build bench

package bench

import (
	"fmt"
	"io"
	"path"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// repeated reads as one byte, over and over.
type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r)
	}
	return len(p), nil
}

func TestLimitsRefusingALongLine(t *testing.T) {
	bed := testbed.New(t)
	for _, megabytes := range []int64{100, 1000} {
		cmd := metered(bed, bed.Dir("project"), "mcp")
		cmd.Stdin = io.MultiReader(
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"mesh_send","arguments":{"text":"`),
			io.LimitReader(repeated('x'), megabytes*1e6),
			strings.NewReader(`"}}}`+"\n"+`{"jsonrpc":"2.0","id":2,"method":"ping"}`+"\n"))
		testbed.Contains(t, bed.Run(cmd).Exits(0).Stdout, `"id":1,"error"`, "too_large", `"id":2,"result"`)
		peak := peakMB(t, cmd)
		cpu := (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Round(time.Millisecond)
		report(t, fmt.Sprintf("Peak memory to refuse a %d MB line and go on", megabytes),
			fmt.Sprintf("%.0f MB, with %s of CPU", peak, cpu), "under 150 MB", peak < 150)
	}
}

func TestLimitsShowingOneLineOfTheLog(t *testing.T) {
	t.Run("delivered", func(t *testing.T) { showOneLine(t, true) })
	t.Run("unread", func(t *testing.T) { showOneLine(t, false) })
}

func showOneLine(t *testing.T, delivered bool) {
	var works []func()
	var peaks []float64
	for _, count := range []int{300, 3000} {
		bed := testbed.New(t)
		reader := addSessions(bed, 1)[0]
		sender := mailbox.Open(statedir.Dir(bed.State), mailbox.Owner{ID: "sender", Project: "sender"})
		for range count {
			note := sender.Compose(reader.ID, mailbox.Note, strings.Repeat("x", 200_000))
			if testbed.Must(t, sender.Send(note)); delivered {
				claim, err := mailbox.Open(statedir.Dir(bed.State), mailbox.Owner{ID: reader.ID}).Claim(note.ID)
				testbed.Must(t, err)
				testbed.Must(t, claim.Delivered(""))
			}
		}
		cmd := metered(bed, reader.Folder, "log", "-n", "1")
		testbed.Contains(t, bed.Run(cmd).Exits(0).Stdout, "note from sender")
		works, peaks = append(works, process(bed, reader.Folder, "", testbed.Binary(t), "log", "-n", "1")), append(peaks, peakMB(t, cmd))
	}
	times := medians(100, works...)
	reportRatio(t, "log -n 1 over 3,000 "+path.Base(t.Name())+" messages of 200 KB / over 300", times[1], times[0], 1.2)
	report(t, "its memory", fmt.Sprintf("%.1f MB / %.1f MB = %.2f ×", peaks[1], peaks[0], peaks[1]/peaks[0]), "at most 1.2 ×", peaks[1] <= 1.2*peaks[0])
}
