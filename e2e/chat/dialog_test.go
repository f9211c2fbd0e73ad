package chat

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"session-bridge/internal/testbed"
)

func capitalise(word string) args {
	return args{"file": "notes.txt", "oldText": word, "newText": strings.ToUpper(word)}
}

func (r *rig) dialogDecides(t *testing.T) {
	client := r.bed.MCP(r.folder)
	testbed.Contains(t, client.OK("editor_read", args{"file": "notes.txt"}), "one two")

	call := client.Begin("edit_apply", capitalise("one"))
	r.WaitForText(t, dialog, "Allow edit_apply?")
	testbed.Contains(t, r.Text(t, dialog), "Asked by testbed", "file: notes.txt", "newText: ONE")
	r.Screenshot(t, "dialog")
	r.Type(t, kb.Enter) // A key that was meant for the editor.
	testbed.Contains(t, call.Result().Text(), "denied: the user did not approve")

	for _, step := range [][2]string{{"two", "Allow"}, {"three", "Allow for this session"}} {
		call = client.Begin("edit_apply", capitalise(step[0]))
		r.decide(t, "oldText: "+step[0], step[1])
		testbed.Contains(t, call.Result().Text(), "Changed notes.txt")
	}
	client.OK("edit_apply", capitalise("four"))

	call = r.bed.MCP(r.folder).Begin("edit_apply", capitalise("five"))
	r.decide(t, "oldText: five", "Cancel")
	testbed.Contains(t, call.Result().Text(), "denied")
	testbed.Contains(t, r.file("notes.txt"), "one TWO THREE FOUR five")
}

func (r *rig) dialogLapses(t *testing.T) {
	r.bed.Bridge(r.folder, "config", "approvalSeconds", "2").Exits(0)
	defer func() { r.bed.Bridge(r.folder, "config", "--unset", "approvalSeconds").Exits(0) }()
	client := r.bed.MCP(r.folder)
	testbed.Contains(t, client.Fails("edit_apply", capitalise("five"), "denied"), "within 2s")
	r.decide(t, "oldText: five", "Allow for this session")
	r.WaitForText(t, toasts, "nothing was run")
	testbed.Contains(t, client.OK("editor_read", args{"file": "notes.txt"}), "five")
	r.run(t, "notifications.clearAll")
}
