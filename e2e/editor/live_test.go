package editor

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

// changeLimit has the user set the constant to 4711, and not save.
func (b backEnd) changeLimit(t *testing.T) (file string) {
	b.user.selects(t, b.path(b.source("calc")), "10")
	b.user.types(t, "4711")
	return b.source("calc")
}

func userContext(t *testing.T, b backEnd) {
	file := b.write("wide.txt", "first\né😀 chosen word\n")
	b.user.selects(t, b.path(file), "chosen")
	found := b.call("editor_context", nil)
	equal(t, "context", fmt.Sprint(found.Editor, found.Workspace, found.ActiveFile, found.Selection.Text, found.Unsaved), fmt.Sprint(b.kind, b.root, b.path(file), "chosen", []any{}))
	// Vim's cursor stands on the last character, and VS Code's after it.
	equal(t, "cursor", found.Cursor, location{Line: 2, Column: map[string]int{"nvim": 9, "vscode": 10, "memory": 10}[b.kind]})
	testbed.Contains(t, b.mcp.OK("editor_context", nil), "Branch: trunk", "showing lines 1-", "Selected, line 2", "Tabs: ")

	b.user.selects(t, b.path(b.source("calc")), "10")
	b.user.types(t, "nonsense")
	testbed.Eventually(t, "the file's problem", func() bool { return strings.Contains(b.mcp.OK("editor_context", nil), "nonsense") })

	b.user.selects(t, b.path(".env"), "hunter2")
	hidden := b.mcp.OK("editor_context", nil)
	testbed.Contains(t, hidden, "withheld")
	testbed.Lacks(t, hidden, "hunter2")
}

func contextInOtherProcesses(t *testing.T, b backEnd) {
	b.user.selects(t, b.path(b.source("calc")), "10")
	b.user.types(t, "nonsense")
	testbed.Eventually(t, "the file's problem", func() bool { return strings.Contains(b.mcp.OK("editor_context", nil), "nonsense") })
	shown := b.bed.Bridge(b.root, "editor").Exits(0).Stdout
	testbed.Contains(t, shown, "Active     "+b.source("calc"), "Unsaved    "+b.source("calc"), "Problems   ")

	b.user.selects(t, b.path(".env"), "hunter2")
	testbed.Lacks(t, b.told("UserPromptSubmit", "", ""), "hunter2")
}

func unsavedText(t *testing.T, b backEnd) {
	file := b.changeLimit(t)
	found := b.call("editor_read", args{"file": file})
	testbed.Contains(t, found.Text, "Limit = 4711")
	equal(t, "unsaved", found.Unsaved, any(true))
	testbed.Contains(t, b.read(file), "Limit = 10")
	testbed.Contains(t, b.mcp.OK("editor_search", args{"query": "4711"}), file, "[unsaved]")
	testbed.Contains(t, b.mcp.OK("editor_search", args{"query": "Limit = 10"}), "No matches.")
	testbed.Contains(t, b.mcp.OK("code_hover", args{"file": b.source("app"), "symbol": "Limit"}), "4711")
}

func unsavedTextInOtherProcesses(t *testing.T, b backEnd) {
	file, peer := b.changeLimit(t), b.peer()
	testbed.Contains(t, peer.OK("editor_read", args{"file": file, "peer": "shop"}), "Limit = 4711", "[unsaved]")
	testbed.Contains(t, b.bed.Bridge(b.bed.Root, "editor", "shop").Exits(0).Stdout, "Unsaved    "+file)
	testbed.Contains(t, b.bed.Bridge(b.bed.Root, "peers").Exits(0).Stdout, b.kind)

	testbed.Must(t, os.Symlink(b.path(file), b.path("link")))
	testbed.Must(t, os.Symlink(b.path("src"), b.path("linked")))
	defer b.remove("link", "linked")
	for _, tool := range []string{"Edit", "Write", "NotebookEdit"} {
		for _, name := range []string{file, "link", "linked/calc." + b.extension} {
			output := b.guard(tool, name).Specific
			equal(t, tool+" of "+name, output.Decision, "deny")
			testbed.Contains(t, output.Reason, "unsaved changes", "edit_apply")
		}
	}
	equal(t, "a write to a saved file", b.guard("Edit", b.source("app")), hookOutput{})
}

func editsOfUnsavedWork(t *testing.T, b backEnd) {
	onDisk := b.read(b.source("calc"))
	file := b.changeLimit(t)
	done := b.mcp.OK("edit_rename", args{"file": file, "symbol": "AddNumbers", "newName": "Sum"})
	testbed.Contains(t, done, "Left unsaved in the editor: "+file+"\n", "had unsaved changes already")
	b.holds(file, onDisk)
	testbed.Contains(t, b.read(b.source("app")), "Sum(Limit")
	testbed.Contains(t, b.call("editor_read", args{"file": file}).Text, "Limit = 4711", "Sum(a")

	b.mcp.OK("edit_revert", nil)
	b.holds(file, onDisk)
	equal(t, "the buffer", b.call("editor_read", args{"file": file}).Text, strings.Replace(onDisk, "10", "4711", 1))

	app := b.read(b.source("app"))
	testbed.Contains(t, b.mcp.OK("edit_apply", args{"file": b.source("app"), "oldText": "Limit, 1", "newText": "Limit, 2", "save": false}), "Left unsaved")
	b.holds(b.source("app"), app)
	b.mcp.OK("edit_revert", nil)
	equal(t, "unsaved files", fmt.Sprint(b.call("editor_context", nil).Unsaved), fmt.Sprint([]string{b.path(file)}))
}

func oneUndo(t *testing.T, b backEnd) {
	file := b.write("undo.txt", "a cat\nsome words\nanother cat\n")
	b.user.selects(t, b.path(file), "words")
	b.user.types(t, "12")
	b.mcp.OK("edit_apply", args{"file": file, "oldText": "cat", "newText": "dog", "replaceAll": true})
	equal(t, "after the edit", b.user.sees(t), "a dog\nsome 12\nanother dog\n")
	b.user.undoes(t)
	equal(t, "after one undo", b.user.sees(t), "a cat\nsome 12\nanother cat\n")
}

// wideCharactersInTheActiveFile swaps characters that share one half in UTF-16. VS Code narrows an edit of the
// active file down to the halves that differ, unless it is told not to.
func wideCharactersInTheActiveFile(t *testing.T, b backEnd) {
	const before = "first\r\n😀 and 😀\r\nlast"
	file := b.write("active.txt", before)
	b.user.selects(t, b.path(file), "first")
	for _, newText := range []string{"😁 and 🈀", "🈀 and 😁\r\nmiddle"} {
		b.mcp.OK("edit_apply", args{"file": file, "oldText": "😀 and 😀", "newText": newText})
		b.holds(file, "first\r\n"+newText+"\r\nlast")
		b.mcp.OK("edit_revert", nil)
		b.holds(file, before)
	}
}

func pushes(t *testing.T, b backEnd) {
	file := b.changeLimit(t)
	testbed.Contains(t, b.told("SessionStart", "", ""), b.root, "the active file is "+file, "Unsaved there")
	equal(t, "a prompt with nothing new", b.hook("UserPromptSubmit", "", "").Specific.Context, "")
	b.user.selects(t, b.path(b.source("app")), "Shout")
	line := b.told("UserPromptSubmit", "", "")
	testbed.Contains(t, line, b.source("app"), `selected: "Shout"`)
	testbed.Lacks(t, line, "\n")
	equal(t, "the same prompt again", b.hook("UserPromptSubmit", "", "").Specific.Context, "")

	testbed.Contains(t, b.told("PostToolUse", "Read", file), "stale", "editor_read")
	equal(t, "a read of a saved file", b.hook("PostToolUse", "Read", b.source("app")), hookOutput{})

	// On a busy machine the bounded wait may end first, which the hook then says.
	afterWrite := func(value string) (said string) {
		written := b.write(b.source("written"), fmt.Sprintf(b.constant, "Written", value))
		testbed.Eventually(t, "the editor's verdict", func() bool {
			said = b.hook("PostToolUse", "Write", written).Specific.Context
			return !strings.Contains(said, "has not finished")
		})
		return said
	}
	testbed.Contains(t, afterWrite("nowhere"), "1 error", b.source("written")+":3:", "nowhere")
	equal(t, "after the fix", afterWrite("1"), "")
}

func nestedWorktree(t *testing.T, b backEnd) {
	b.git("add", "--all")
	b.git("commit", "--quiet", "--message=Start")
	b.git("worktree", "add", "--quiet", "trees/fix")
	defer b.remove("trees")
	before := b.snapshot()
	file := b.changeLimit(t)

	nested := *b.project
	nested.root = b.path("trees/fix")
	found := nested.call("editor_read", args{"file": file})
	equal(t, "who answers", found.Editor+" in "+found.Workspace, "headless in "+nested.root)
	testbed.Contains(t, found.Text, "Limit = 10")
	testbed.Contains(t, b.bed.Bridge(nested.root, "call", "editor_read", "file="+b.path(file)).Exits(1).Stderr, "outside the workspace")
	equal(t, "its session start", nested.hook("SessionStart", "", "").Specific.Context, "")
	equal(t, "renamed files", len(nested.call("edit_rename", args{"file": file, "symbol": "AddNumbers", "newName": "Sum"}).Files), 3)
	testbed.Contains(t, nested.read(b.source("app")), "Sum(Limit")
	b.unchanged(before)
	testbed.Lacks(t, b.mcp.OK("editor_search", args{"query": "Limit"}), "trees/")
}
