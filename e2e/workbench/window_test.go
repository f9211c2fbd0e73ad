package workbench

import (
	"syscall"

	"session-bridge/internal/testbed"
)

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
