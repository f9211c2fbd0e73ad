//go:build bench

package bench

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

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
		cmd := bed.Command(bed.Dir("project"), testbed.Binary(t), "mcp")
		cmd.Stdin = io.MultiReader(
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"mesh_send","arguments":{"text":"`),
			io.LimitReader(repeated('x'), megabytes*1e6),
			strings.NewReader(`"}}}`+"\n"+`{"jsonrpc":"2.0","id":2,"method":"ping"}`+"\n"))
		testbed.Contains(t, bed.Run(cmd).Exits(0).Stdout, `"id":1,"error"`, "too_large", `"id":2,"result"`)
		peak := peakMB(cmd.ProcessState)
		cpu := (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Round(time.Millisecond)
		report(t, fmt.Sprintf("Peak memory to refuse a %d MB line and go on", megabytes),
			fmt.Sprintf("%.0f MB, with %s of CPU", peak, cpu), "under 150 MB", peak < 150)
	}
}
