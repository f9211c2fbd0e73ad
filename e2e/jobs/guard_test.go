package jobs_test

import (
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/testbed/nvimbed"
)

func TestAWriteJobLeavesAFileWithUnsavedChangesAlone(t *testing.T) {
	r := withModel(t, func(request modelapi.Request) modelapi.Reply {
		if request.LastTool != "Read" {
			return obedient(request)
		}
		return modelapi.Reply{Calls: []modelapi.ToolCall{
			{Name: "Edit", Input: args{"file_path": "unsaved.txt", "old_string": "disk", "new_string": "job"}},
			{Name: "Edit", Input: args{"file_path": "saved.txt", "old_string": "disk", "new_string": "job"}},
		}}
	})
	unsaved := r.Write(r.inProject("unsaved.txt"), "disk\n")
	nvimbed.Start(r.Bed, r.project, "").Lua(t, `vim.cmd.edit("unsaved.txt") vim.api.nvim_buf_set_lines(0, 0, -1, true, {"buffer-words"})`)

	editBoth := func(when string) {
		saved := r.Write(r.inProject("saved.txt"), "disk\n")
		report := r.succeeded(r.task(do("Read", args{"file_path": unsaved})+do("Read", args{"file_path": saved}), "access", "write"))
		if r.read(unsaved) != "disk\n" || r.read(saved) != "job\n" {
			t.Fatalf("%s: the files hold %q and %q", when, r.read(unsaved), r.read(saved))
		}
		testbed.Contains(t, report.Result, "unsaved changes")
		testbed.Contains(t, joined(report.Job.DeniedTools), "Edit unsaved.txt")
	}
	editBoth("without the plugin")
	r.Bridge(r.Root, "install").Exits(0)
	editBoth("with the plugin")
}
