package workbench

import (
	"strconv"

	"session-bridge/internal/testbed"
)

func at(file string, line int) args { return args{"add": []args{{"file": file, "line": line}}} }

func debugNode(r rig) {
	r.ok("debug_breakpoints", args{"add": []args{{"file": "cart.js", "line": 9, "condition": "item.name === 'jam'"}}}, "cart.js:9 if item.name === 'jam'")
	r.ok("debug_breakpoints", args{"add": []args{{"file": "cart.js", "line": 11, "logMessage": "returning {sum}"}}})
	stop := r.ok("debug_start", args{"config": "Main"}, "Stopped: breakpoint", "total cart.js:9 │ sum += price(item);", "main.js:7", "sum = 500")
	r.window.WaitForText(r, ".debug-call-stack", "cart.js")
	r.window.Screenshot(r, "stopped")
	r.ok("debug_breakpoints", nil, "[bound]")

	item, _ := strconv.Atoi(r.find(stop, `item = .* \[ref (\d+)\]`))
	r.ok("debug_variables", args{"reference": item}, "cents = 400", "name = 'jam'", "label = (a getter")
	r.ok("debug_variables", args{"frame": 1}, "items = ", "total = ƒ total(items) { … [ref")
	testbed.Lacks(r, r.ok("bridge_events", args{"source": "debug"}, "debug.stopped"), "getter ran")
	r.ok("debug_evaluate", args{"expression": "sum + item.cents"}, "900")
	many, _ := strconv.Atoi(r.find(r.ok("debug_evaluate", args{"expression": "Object.fromEntries(Array.from({length: 70}, (_, i) => ['k' + (100 + i), i]))"}), `reference=(\d+)`))
	testbed.Lacks(r, r.ok("debug_variables", args{"reference": many}, "k149", "offset=50"), "k150")
	r.ok("debug_variables", args{"reference": many, "offset": 50}, "k150", "k169")
	r.fails("debug_evaluate", args{"expression": "nothing"}, "failed", "nothing is not defined")
	r.fails("debug_variables", args{"frame": 500}, "invalid_range")

	step := func(action string, parts ...string) {
		r.Helper()
		r.ok("debug_control", args{"action": action, "timeoutSeconds": 60}, parts...)
	}
	step("stepIn", "price cart.js:2")
	step("next", "cart.js:3", "cents = 1200")
	step("stepOut", "total cart.js:")
	testbed.Contains(r, r.bed.Bridge(r.root, "call", "debug_state").Exits(0).Stdout, "Stopped: step")
	step("continue", "ended", "total 1700", "code 3")
	r.ok("bridge_events", args{"source": "debug"}, "debug.stdout total 1700", "returning 1700", "debug.ended Main")
	testbed.Lacks(r, r.ok("debug_breakpoints", args{"remove": []args{{"file": "cart.js", "line": 9}}}, "cart.js:11 logs"), "cart.js:9")
}

func debugInTerminal(r rig) {
	r.ok("debug_breakpoints", at("cart.js", 3))
	r.ok("debug_start", args{"config": args{"type": "node-terminal", "command": "npm test"}, "waitForStop": true}, "Stopped: breakpoint", "price cart.js:3", "cents = 500")
	r.ok("debug_breakpoints", args{"remove": []args{{"file": "cart.js"}}})
	r.ok("debug_control", args{"action": "continue", "timeoutSeconds": 60}, "ended")
	r.eventually("bridge_events", args{"source": "debug"}, "total 1700")
}

func debugRunning(r rig) {
	r.bed.Write(r.path("forever.js"), "globalThis.ticks = 0;\nsetInterval(() => {\n  ticks++;\n}, 10);\nconsole.log('pid', process.pid);\n")
	r.ok("debug_start", args{"config": args{"type": "node", "program": "forever.js"}, "waitForStop": false}, "Running")
	r.eventually("bridge_events", args{"source": "debug"}, "stdout pid ")
	r.fails("debug_control", args{"action": "next"}, "not_stopped", "pause")
	r.fails("debug_variables", nil, "not_stopped")
	r.ok("debug_evaluate", args{"expression": "typeof ticks"}, "number")
	r.ok("debug_control", args{"action": "pause", "timeoutSeconds": 60}, "Stopped:", "[stopped]")
	r.ok("debug_control", args{"action": "continue", "timeoutSeconds": 0}, "Running")
	r.ok("debug_breakpoints", at("forever.js", 3))
	r.ok("debug_state", args{"waitSeconds": 60}, "Stopped: breakpoint", "forever.js:3")
	testbed.Lacks(r, r.ok("debug_control", args{"action": "stop"}, "ended"), "Sessions")
}

func debugException(r rig) {
	r.bed.Write(r.path("throws.js"), "for (let i = 1; i < 9; i++) {\n  Math.abs(i);\n}\nconst till = 'closed';\nthrow new RangeError('no change\\nin the till');\n")
	r.ok("debug_breakpoints", args{"add": []args{{"file": "throws.js", "line": 2, "hitCondition": "== 3"}}}, "throws.js:2 at hit == 3")
	r.ok("debug_start", args{"config": args{"type": "node", "program": "throws.js"}}, "Stopped: breakpoint", "i = 3")
	// What the box Uncaught Exceptions sends.
	r.user(`while (!vscode.debug.activeStackItem) await new Promise((resolve) => setTimeout(resolve, 20));
		await vscode.debug.activeStackItem.session.customRequest('setExceptionBreakpoints', {filters: ['uncaught']})`)
	r.ok("debug_control", args{"action": "continue", "timeoutSeconds": 60}, "Stopped: exception", "RangeError: no change", "throws.js:5", "till = 'closed'")
	r.ok("debug_control", args{"action": "continue", "timeoutSeconds": 60}, "ended", "RangeError")
}

func debugMistakes(r rig) {
	r.fails("debug_control", args{"action": "continue"}, "not_found", "debug_start")
	r.fails("debug_start", args{"config": "Mian"}, "not_found", "Main")
	r.fails("debug_start", args{"config": args{"type": "cobol"}}, "invalid_argument", "node")
	r.fails("debug_breakpoints", args{"add": []args{{"file": "cart.js", "line": 2}, {"file": "cart.js", "line": 99}}}, "invalid_range", "12 lines")
	r.fails("debug_breakpoints", at("none.js", 1), "not_found")
	r.fails("debug_breakpoints", at("../elsewhere.js", 1), "denied")
	r.fails("debug_breakpoints", args{"remove": []args{{"file": "cart.js"}}}, "not_found")
	r.ok("debug_breakpoints", nil, "No breakpoints")
	r.ok("debug_start", args{"config": args{"type": "node", "program": "none.js"}}, "ended", "Cannot find module")
	r.fails("debug_start", args{"config": args{"type": "node", "program": "main.js", "runtimeExecutable": "no-such-node"}}, "failed", "no-such-node")
	r.window.Click(r, ".monaco-dialog-box .monaco-button", "Cancel")
}

func peersRead(r rig) {
	peer := r
	peer.root = r.bed.Dir("elsewhere")
	peer = peer.session()
	r.ok("mesh_start", args{"name": "shop"})
	peer.ok("mesh_start", nil)
	r.ok("terminal_run", args{"command": "node main.js"})
	peer.fails("terminal_history", args{"peer": "shop"}, "denied")
	peer.fails("debug_state", args{"peer": "shop"}, "denied")
	r.ok("mesh_share", args{"groups": []string{"terminal", "debug"}})
	peer.ok("terminal_history", args{"peer": "shop"}, "total 1700")
	r.ok("debug_breakpoints", at("cart.js", 3))
	r.ok("debug_start", args{"config": "Main"})
	peer.ok("debug_variables", args{"peer": "shop"}, "cents = 500")
}
