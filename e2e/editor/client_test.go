package editor

import (
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

const pluginTool = "mcp__plugin_bridge_bridge__"

// realClient has Claude Code edit a file with unsaved changes, and a second Claude Code read them from another folder.
func realClient(t *testing.T, b backEnd) {
	file := b.changeLimit(t)
	onDisk := b.read(file)
	api := modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		switch {
		case r.Brings("Raise the limit"):
			return modelapi.Call(pluginTool+"mesh_start", args{"name": "owner"})
		case r.LastTool == pluginTool+"mesh_start":
			return modelapi.Call("Read", args{"file_path": b.path(file)})
		case r.LastTool == "Read":
			return modelapi.Call("Edit", args{"file_path": b.path(file), "old_string": "Limit = 10", "new_string": "Limit = 20"})
		case r.Brings("What is the limit"):
			return modelapi.Call(pluginTool+"editor_read", args{"file": file, "peer": "owner"})
		}
		return modelapi.Say("Finished.")
	})
	plugin := testbed.PluginDir(t)
	owner := claudetty.Start(b.bed, api, b.root, "--plugin-dir", plugin, "--permission-mode", "acceptEdits")
	owner.Type("Raise the limit")
	testbed.Contains(t, api.WaitForText("Raise the limit").Text, "the active file is "+file, "Unsaved there")
	api.WaitForText("What you read is stale")
	edit := api.WaitFor("the result of Edit", func(r modelapi.Request) bool { return r.LastTool == "Edit" }).Results[0]
	equal(t, "Edit failed", edit.IsError, true)
	testbed.Contains(t, edit.Text, "has unsaved changes")
	b.holds(file, onDisk)
	owner.WaitFor("Finished.")

	turns := len(api.Requests())
	b.bed.Run(claudetty.Print(b.bed, api, b.bed.Dir("reader"), "What is the limit", "--plugin-dir", plugin)).Exits(0)
	read := api.WaitFor("the peer's text", func(r modelapi.Request) bool { return r.LastTool == pluginTool+"editor_read" })
	testbed.Contains(t, read.ResultText(), "Limit = 4711", "[unsaved]")
	for _, request := range api.Requests()[turns:] {
		equal(t, "the session that took a turn", request.SessionID, read.SessionID)
	}
}

func TestToolsFollowClaudeCodeIntoAWorktree(t *testing.T) {
	p, _ := headless(t, golang)
	file := p.write("note.txt", "old\n")
	p.commit("Start")
	api := modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		switch {
		case r.Brings("Work apart"):
			return modelapi.Call("EnterWorktree", args{"name": "fix"})
		case r.LastTool == "EnterWorktree":
			return modelapi.Call(pluginTool+"edit_apply", args{"file": file, "oldText": "old", "newText": "new"})
		case r.LastTool == pluginTool+"edit_apply":
			return modelapi.Call(pluginTool+"browser_launch", args{"url": "file://" + p.root + "/" + file})
		}
		return modelapi.Say("Finished.")
	})
	p.bed.Run(claudetty.Print(p.bed, api, p.root, "Work apart", "--plugin-dir", testbed.PluginDir(t), "--allowedTools", "EnterWorktree,"+pluginTool+"edit_apply,"+pluginTool+"browser_launch")).Exits(0)
	testbed.Contains(t, api.WaitFor("the refusal", func(r modelapi.Request) bool { return r.LastTool == pluginTool+"browser_launch" }).ResultText(), "denied", "workspace")
	p.holds(file, "old\n")
	p.holds(".claude/worktrees/fix/"+file, "new\n")
}
