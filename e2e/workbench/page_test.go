package workbench

import (
	"encoding/json"
	"net"
	"os"
	"strings"

	"session-bridge/internal/testbed"
)

// serve starts Vite in a terminal, on a folder below the workspace's root, and returns its URL.
func (r rig) serve() string {
	started := r.ok("terminal_run", args{"command": "'" + testbed.Program(r, "vite") + "' --host 127.0.0.1", "cwd": "web", "until": `Local: +http\S+/`}, "output matched")
	return r.find(started, `(http://127\.0\.0\.1:\d+/)`)
}

// clickStops clicks the page's button, which must stop in the TypeScript source, and then lets it go on.
func (r rig) clickStops() {
	r.Helper()
	testbed.Contains(r, r.mcp.Call("browser_click", args{"target": "#add"}).Text(), "paused in the debugger")
	r.ok("debug_state", args{"waitSeconds": 60}, "Stopped: breakpoint", "web/src/counter.ts:13 │ state.count = next;", "next = 5")
	r.ok("debug_evaluate", args{"expression": "state.step * 2"}, "10")
	r.ok("debug_control", args{"action": "continue", "timeoutSeconds": 0}, "Running")
	r.eventually("browser_ax_tree", nil, "count 5")
	r.ok("browser_console", nil, "added 5")
}

func breakpointThenBrowser(r rig) {
	url := r.serve()
	r.ok("debug_breakpoints", args{"add": []args{{"file": "web/src/counter.ts", "line": 9}, {"file": "web/src/counter.ts", "line": 13}}})
	// The first is hit while the page loads.
	testbed.Contains(r, r.mcp.Call("browser_launch", args{"url": url}).Text(), "paused in the debugger")
	r.ok("debug_state", args{"waitSeconds": 60}, "web/src/counter.ts:9")
	r.ok("debug_control", args{"action": "continue", "timeoutSeconds": 0})
	r.eventually("browser_ax_tree", nil, "Add")
	r.clickStops()

	r.ok("debug_breakpoints", args{"remove": []args{{"file": "web/src/counter.ts", "line": 9}}})
	testbed.Lacks(r, r.ok("browser_navigate", args{"reload": true}), "paused")
	r.clickStops()
	r.ok("browser_close", nil)
	r.eventually("debug_state", nil, "ended")
}

func browserThenBreakpoint(r rig) {
	url := r.serve()
	r.types("notes.txt", "keep ")
	testbed.Lacks(r, r.ok("browser_launch", args{"url": url}), "debugger")
	r.ok("debug_breakpoints", at("web/src/counter.ts", 13), "counter.ts:13 [bound]", "attached to the browser")
	r.clickStops()
	testbed.Lacks(r, r.read("notes.txt"), "keep")

	r.ok("debug_control", args{"action": "stop"}, "ended")
	r.ok("browser_click", args{"target": "#add"})
	r.ok("browser_ax_tree", nil, "count 10")
	r.ok("browser_close", nil)
	r.ok("browser_launch", args{"url": url, "profile": "logins"}, "debugPort: true")
}

func browserFromLaunchJSON(r rig) {
	r.fails("browser_connect", nil, "no_browser", "launch.json")
	url := r.serve()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(r, err)
	testbed.Must(r, listener.Close())
	var configurations []args
	for name, port := range map[string]int{"Piped": 0, "With port": listener.Addr().(*net.TCPAddr).Port} {
		configuration := args{
			"name": name, "type": "chrome", "request": "launch", "url": url, "webRoot": "${workspaceFolder}/web", "browserLaunchLocation": "workspace",
			"runtimeExecutable": testbed.Program(r, "chromium"), "runtimeArgs": []string{"--headless", "--no-sandbox", "--disable-gpu"}, "userDataDir": r.bed.Dir(name),
		}
		if port != 0 {
			configuration["port"] = port
		}
		configurations = append(configurations, configuration)
	}
	before := r.read(".vscode/launch.json")
	defer r.bed.Write(r.path(".vscode/launch.json"), before)
	encoded, err := json.Marshal(args{"configurations": configurations})
	testbed.Must(r, err)
	testbed.Must(r, os.WriteFile(r.path(".vscode/launch.json"), encoded, 0o644))
	testbed.Eventually(r, "launch.json to be read", func() bool {
		return strings.Contains(r.user(`return vscode.workspace.getConfiguration('launch', vscode.workspace.workspaceFolders[0]).get('configurations')`), "Piped")
	})

	r.ok("debug_breakpoints", at("web/src/counter.ts", 13))
	for _, name := range []string{"Piped", "With port"} {
		r.user(`await vscode.debug.startDebugging(vscode.workspace.workspaceFolders[0], args[0])`, name)
		r.ok("browser_connect", nil, "Attached")
		r.eventually("debug_breakpoints", nil, "[bound]")
		r.eventually("browser_ax_tree", nil, "Add")
		r.ok("browser_navigate", args{"reload": true}, "Counter")
		r.ok("browser_network", nil, "counter.ts")
		r.clickStops()
		r.ok("browser_screenshot", nil)
		r.ok("browser_close", nil, "Detached")
		r.ok("debug_control", args{"action": "stop"}, "ended")
	}
}
