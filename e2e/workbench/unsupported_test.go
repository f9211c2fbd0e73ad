package workbench

import (
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/nvimbed"
)

func TestOtherBackEndsNameVSCode(t *testing.T) {
	for name, open := range map[string]func(*testbed.Bed, string){
		"no editor": func(*testbed.Bed, string) {},
		"Neovim":    func(bed *testbed.Bed, root string) { nvimbed.Start(bed, root, "") },
	} {
		t.Run(name, func(t *testing.T) {
			bed := testbed.New(t)
			r := rig{T: t, bed: bed, root: bed.Dir("project")}.session()
			open(bed, r.root)
			for tool, arguments := range map[string]args{
				"terminal_run": {"command": "touch ran"}, "terminal_stop": {"id": "t1"}, "terminal_history": nil,
				"task_list": nil, "task_run": {"name": "build"}, "test_run": nil, "test_results": nil,
				"debug_breakpoints": nil, "debug_start": {"config": "Main"}, "debug_control": {"action": "next"},
				"debug_evaluate": {"expression": "1"}, "debug_state": nil, "debug_variables": nil, "browser_connect": nil,
				"vscode_commands": nil, "vscode_api_docs": {"query": "window"}, "vscode_execute_command": {"command": "noop"},
				"vscode_eval": {"code": "1"}, "vscode_subscribe": {"event": "window.onDidOpenTerminal"},
			} {
				r.fails(tool, arguments, "unsupported", tool, "needs VS Code", name)
			}
			testbed.Contains(t, r.find(r.ok("bridge_capabilities", nil), "Lacks: (.*)"), "runTools", "debugTools", "vscodeTools")
			if r.exists("ran") {
				t.Error("the command ran")
			}
		})
	}
}
