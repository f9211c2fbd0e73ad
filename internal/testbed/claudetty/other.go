package claudetty

import (
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
)

// StartProgram runs any program on a terminal of its own. Of the Client's methods, those that read the input box or a
// dialog suit only Claude Code.
func StartProgram(bed *testbed.Bed, dir string, program ...string) *Client {
	bed.T.Helper()
	c, pid := openTerminal(bed, dir, program...)
	c.PID = pid
	c.process, _ = proc.Find(pid)
	return c
}
