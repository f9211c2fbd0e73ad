package workbench

import (
	"strconv"
	"syscall"
	"time"

	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/testbed"
)

// overloaded moves the extension host's clock on while the window owes an answer.
func overloaded(r rig) {
	stuckAt := func(loadPerCore int, after time.Duration) bool {
		silence, err := strconv.ParseInt(r.user(`
			const os = require('node:os');
			const renderer = require(vscode.extensions.getExtension('bridge.session-bridge').extensionPath + '/src/renderer');
			const [{loadavg}, {now}] = [os, Date];
			renderer.probe();
			[os.loadavg, Date.now] = [() => [args[0] * os.availableParallelism()], () => now() + args[1]];
			try { return renderer.silence() } finally { [os.loadavg, Date.now] = [loadavg, now] }`, loadPerCore, after.Milliseconds()), 10, 64)
		if err != nil {
			r.Fatal(err)
		}
		return silence >= vscode.StuckAfter.Milliseconds()
	}
	if !stuckAt(1, vscode.StuckAfter) || stuckAt(10, 2*vscode.StuckAfter) || !stuckAt(1000, 3*vscode.StuckAfter) {
		r.Error("a window must get up to three times as long to answer, and only under load")
	}
}

func reload(r rig) {
	id := r.id(r.ok("terminal_run", args{"command": "true"}))
	r.window.AllowProposals(r)
	r.eventually("bridge_events", args{"source": "terminal"}, "window.closed")
	r.fails("terminal_history", args{"id": id}, "not_found", "reloads")
	id = r.id(r.ok("terminal_run", args{"command": "true"}, "code 0"))
	r.eventually("bridge_events", args{"source": "terminal"}, id)
}

// killed leaves no window for a further case.
func killed(r rig) {
	r.setIntegration(false)
	started := r.ok("terminal_run", args{"command": "sleep 1000 & echo pid $!.; wait", "until": `pid \d+\.`}, "without a tty")
	testbed.Must(r, syscall.Kill(r.window.HostPID(), syscall.SIGKILL))
	r.gone(r.find(started, `pid (\d+)`))
}
