package cli

import (
	"fmt"

	"session-bridge/internal/text"
	"session-bridge/internal/trace"
)

// startTrace turns the trace on. The function that it returns must be deferred: it records a crash, and lets it go on.
func startTrace(s *shell, path string, args []string) (finish func()) {
	// Only the command's name is recorded, since its arguments may be a message's text.
	cmd, _, _ := rootCommand(s).Find(args)
	stop, err := trace.Start(path, cmd.Name())
	if err != nil {
		// A hook's stderr is what a wake says to the model.
		if cmd.Name() != "hook" {
			fmt.Fprintln(s.stderr, "bridge: warning: BRIDGE_LOG can't be written:", text.Line(err.Error()))
		}
		return func() {}
	}
	return func() {
		defer stop()
		if crash := recover(); crash != nil {
			trace.Panic(crash)
			panic(crash)
		}
	}
}
