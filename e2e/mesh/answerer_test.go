package mesh

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
)

func TestWhatAnAnsweringScriptStartsEndsWithItsListener(t *testing.T) {
	t.Parallel()
	const script = `case $(cat) in
	serve) sleep 600 >/dev/null 2>&1 & echo $!;;
	*) sleep 600 & echo $$ $! >pids.new; mv pids.new pids; wait;;
	esac`
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			bed := newWorld(t)
			app, lib := bed.Dir("app"), bed.Dir("lib")
			bed.Bridge(lib, "start").Exits(0)
			listener := bed.StartBridge(lib, "listen", "--exec", script)
			background := bed.Bridge(app, "ask", "--to", "lib", "serve").Exits(0).Stdout
			bed.StartBridge(app, "ask", "--to", "lib", "hang")
			var noted []byte
			testbed.Eventually(t, "the script to run", func() bool { noted, _ = os.ReadFile(lib + "/pids"); return len(noted) > 0 })

			var started []proc.ID
			for word := range strings.FieldsSeq(background + string(noted)) {
				pid, _ := strconv.Atoi(word)
				if id, running := proc.Find(pid); running {
					started = append(started, id)
				}
			}
			if len(started) != 3 {
				t.Fatalf("of %q and %q, these run: %v", background, noted, started)
			}
			testbed.Must(t, listener.Cmd.Process.Signal(signal))
			for _, id := range started {
				testbed.Eventually(t, "the script's processes to end", func() bool { return id.Life() == proc.Ended })
			}
		})
	}
}
