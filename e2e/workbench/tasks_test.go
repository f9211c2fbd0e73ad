package workbench

import (
	"os"
	"sync"

	"session-bridge/internal/testbed"
)

func tasks(r rig) {
	r.ok("task_list", nil, "npm: build", "report [test]", "watch [background]")
	r.ok("task_run", args{"name": "build"}, "code 0", "built 42")
	r.ok("task_run", args{"name": "report"}, "code 3", "total 1700")
	for range 3 {
		r.ok("task_run", args{"name": "quick"}, "code 0", "quick-21")
	}
	r.ok("task_run", args{"name": "all"}, "code 0", "quick-21", "built 42")
	r.ok("task_run", args{"name": "after report"}, "code 3", "depends on report")
	if r.exists("reached") {
		r.Error("the task ran although the one before it failed")
	}
	r.fails("task_run", args{"name": "reprot"}, "not_found", "report")

	id := r.id(r.ok("task_run", args{"name": "watch"}, "still running"))
	r.ok("terminal_history", args{"id": id, "until": "watching 2", "waitSeconds": 60}, "output matched")
	r.ok("task_list", nil, "watch [background] [running]")
	r.fails("task_run", args{"name": "watch"}, "already_running")
	r.ok("terminal_stop", args{"id": id}, "was stopped")
	r.ok("bridge_events", args{"filter": id, "waitSeconds": 60}, "terminal.taskEnded")

	r.user(`await vscode.commands.executeCommand('workbench.action.tasks.runTask', 'report')`)
	r.eventually("terminal_history", nil, "task by user: report\nIt exited with code 3")
}

var controllers sync.Map

// installTestExtension registers testdata/controller.js, once for each extension host.
func (r rig) installTestExtension() {
	if _, done := controllers.LoadOrStore(r.window.HostPID(), true); !done {
		source, err := os.ReadFile("testdata/controller.js")
		testbed.Must(r, err)
		r.user(string(source))
		testbed.Eventually(r, "the tests to reach the window", func() bool {
			return r.user(`return (await vscode.commands.executeCommand('vscode.testing.getTestsInFile', vscode.Uri.file(args[0]))).length`, r.path("checks/cart.js")) == "4"
		})
	}
}

func cartStates(more ...string) []string {
	return append(more, "1 failed, 1 passed, 1 skipped", "failed cart.js > discount │ checks/cart.js:5", "passed cart.js > empty", "skipped cart.js > skipTax")
}

func testExplorer(r rig) {
	r.fails("test_results", nil, "not_found", "test_run")
	r.fails("test_run", nil, "not_found", "terminal_run")
	r.installTestExtension()
	testbed.Lacks(r, r.ok("test_run", args{"file": "checks/cart.js"}, cartStates("no failure messages")...), "ten should cost")
	r.ok("test_results", nil, cartStates()...)
	r.fails("test_run", args{"file": "checks/none.js"}, "not_found")

	r.bed.Write(r.path("closed"), "")
	r.ok("test_run", args{"timeoutSeconds": 1}, "still running")
	r.fails("test_run", nil, "already_running")
	testbed.Must(r, os.Remove(r.path("closed")))
	r.ok("test_results", args{"waitSeconds": 60}, "1 failed, 2 passed", "passed gate.js > waits")
}

// testObserver needs the proposed APIs.
func testObserver(r rig) {
	r.installTestExtension()
	r.ok("test_run", args{"file": "checks/cart.js"}, cartStates("ten should cost 900")...)
	r.user(`await vscode.commands.executeCommand('testing.runAll')`)
	r.eventually("test_results", nil, "passed gate.js > waits")
}

func unsavedWork(r rig) {
	const saved, unsaved = "VS Code saved the user's unsaved changes in: notes.txt", "Unsaved changes, which programs don't see, are in: notes.txt"
	r.installTestExtension()
	r.types("notes.txt", "first ")
	r.ok("terminal_run", args{"command": "cat notes.txt"}, unsaved, "```\non disk")
	r.ok("debug_start", args{"config": "Main"}, unsaved, "ended")
	testbed.Lacks(r, r.read("notes.txt"), "first")

	r.ok("task_run", args{"name": "show notes"}, saved, "first on disk")
	r.types("notes.txt", "second ")
	r.ok("test_run", args{"file": "checks/cart.js"}, saved)
	r.types("notes.txt", "third ")
	r.ok("debug_start", args{"config": args{"type": "node", "program": "main.js", "preLaunchTask": "quick"}}, saved)
	r.types("notes.txt", "fourth ")
	r.fails("vscode_eval", args{"code": "await vscode.workspace.saveAll(); throw new Error('late')"}, "failed", "saved the user's unsaved changes", "notes.txt", "late")
	testbed.Contains(r, r.read("notes.txt"), "fourth third second first on disk")

	r.user(`await vscode.workspace.getConfiguration('task').update('saveBeforeRun', 'never', true)`)
	defer r.user(`await vscode.workspace.getConfiguration('task').update('saveBeforeRun', undefined, true)`)
	r.types("notes.txt", "fifth ")
	testbed.Lacks(r, r.ok("task_run", args{"name": "show notes"}, unsaved), saved, "fifth")
}
