package chat

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func (r *rig) conversation(t *testing.T) {
	r.selects(t, "calc.js", 2, 2)
	r.plays(
		modelapi.Reply{Text: "It **subtracts**.", Calls: []modelapi.ToolCall{
			{Name: "mcp__bridge__edit_apply", Input: args{"file": "calc.js", "oldText": "a - b", "newText": "a + b"}},
		}},
		modelapi.Call("Write", args{"file_path": filepath.Join(r.folder, "why.md"), "content": "A sign.\n"}),
		modelapi.Call("Bash", args{"command": "touch refused"}),
		modelapi.Say("Now `add` adds."),
	)
	r.newChat(t)
	r.Eval(t, `vscode.commands.executeCommand('workbench.action.chat.open', {query: '@claude why does this fail?', isPartialQuery: true, attachFiles: args.map((f) => vscode.Uri.file(f))})`,
		filepath.Join(r.folder, "notes.txt"), filepath.Join(r.folder, ".env"))
	r.WaitForText(t, input, "why does this fail?")
	r.WaitForText(t, input, ".env")
	r.Type(t, kb.Enter)

	first := r.asked(t, "why does this fail?")
	testbed.Contains(t, first.NewText, "state of the user's editor", "Active: calc.js", "calc.js:\ncalc.js, line 2 of", "return a - b;", "notes.txt:\n", "five")
	testbed.Lacks(t, first.NewText, "const zero")
	testbed.Lacks(t, first.Text, "hunter2")
	if !slices.Contains(first.Tools, "Bash") || slices.Contains(first.Tools, "ScheduleWakeup") || strings.Contains(string(first.Body), "mcp__plugin_bridge") {
		t.Errorf("the tools are %v", first.Tools)
	}
	r.WaitForText(t, replies, "It subtracts.") // While the turn still runs.
	r.WaitForText(t, dialog, "Allow edit_apply?")
	r.Screenshot(t, "chat asking")
	r.decide(t, "Allow edit_apply?", "Allow for this session")
	r.decide(t, "Allow Write?", "Allow")
	r.decide(t, "command: touch refused", "Deny")
	r.answered(t, "Now add adds.")
	r.asked(t, "the user did not approve Bash")
	r.Screenshot(t, "chat")
	_, edited, _ := strings.Cut(r.Text(t, replies), "Edited:")
	testbed.Contains(t, edited, "calc.js", "why.md")
	testbed.Contains(t, r.Text(t, replies), ".env was not attached")
	testbed.Contains(t, r.file("calc.js")+r.file("why.md"), "a + b", "A sign.")
	if found, _ := filepath.Glob(filepath.Join(r.folder, "refused")); found != nil {
		t.Error("the refused command ran")
	}

	// The follow-up has the same conversation and approvals, and still can't write over unsaved work.
	r.Eval(t, `await vscode.window.activeTextEditor.edit((edit) => edit.insert(new vscode.Position(0, 0), '// mine\n'))`)
	r.plays(
		modelapi.Call("mcp__bridge__edit_apply", args{"file": "why.md", "oldText": "A sign", "newText": "A minus"}),
		modelapi.Call("Write", args{"file_path": filepath.Join(r.folder, "calc.js"), "content": ""}),
		modelapi.Say("Save it first."),
	)
	r.send(t, "@claude and now empty it")
	r.answered(t, "Save it first.")
	second := r.asked(t, "and now empty it")
	if second.SessionID != first.SessionID {
		t.Errorf("the follow-up is in %s, not %s", second.SessionID, first.SessionID)
	}
	testbed.Contains(t, r.lastRequest().ResultText(), "unsaved")
	testbed.Contains(t, r.file("why.md"), "A minus")
	r.selects(t, "calc.js", 1, 1)
	r.run(t, "workbench.action.files.revert")

	// So it has after its process has gone.
	for _, pid := range r.chatProcesses(t) {
		testbed.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	r.awaitNoClient(t)
	r.plays(modelapi.Say("Still here."))
	r.send(t, "@claude are you there?")
	r.answered(t, "Still here.")
	if third := r.lastRequest(); third.SessionID != first.SessionID || !strings.Contains(third.Text, "Now `add` adds.") {
		t.Errorf("the conversation was not resumed: %s", third)
	}
}

func (r *rig) lastRequest() modelapi.Request {
	requests := r.api.Requests()
	return requests[len(requests)-1]
}

// chatProcesses are the children of the window's extension host that serve a conversation.
func (r *rig) chatProcesses(t *testing.T) (pids []int) {
	listing := r.bed.Run(r.bed.Command("/", testbed.Program(t, "pgrep"), "-P", fmt.Sprint(r.HostPID()), "-f", "extension chat"))
	for _, field := range strings.Fields(listing.Stdout) {
		var pid int
		_, _ = fmt.Sscan(field, &pid)
		pids = append(pids, pid)
	}
	return pids
}

// awaitNoClient waits until nothing runs, or is started by, the installed copy of bridge.
func (r *rig) awaitNoClient(t *testing.T) {
	testbed.Eventually(t, "the window's clients to end", func() bool {
		return r.bed.Run(r.bed.Command("/", testbed.Program(t, "pgrep"), "-f", r.bed.Home+"/.local/share/session-bridge")).Code == 1
	})
}

func (r *rig) cancelling(t *testing.T) {
	for how, cancel := range map[string]func(){
		"the panel":      func() { r.run(t, "workbench.action.chat.cancel") },
		"the status bar": func() { r.Click(t, ".statusbar-item", "Stop Claude") },
	} {
		r.script.Store(new(modelapi.Script(func(request modelapi.Request) modelapi.Reply {
			<-request.Done
			return modelapi.Say("Too late.")
		})))
		r.newChat(t)
		r.send(t, "@claude think until stopped from "+how)
		stuck := r.asked(t, "until stopped from "+how)
		processes := r.chatProcesses(t)
		r.Screenshot(t, "working")
		cancel()
		testbed.Eventually(t, "the client to give its request up", func() bool {
			select {
			case <-stuck.Done:
				return !strings.Contains(r.Text(t, ".statusbar"), "Stop Claude") && r.Text(t, replies+".chat-response-loading") == ""
			default:
				return false
			}
		})
		r.plays(modelapi.Say("Briefly, then."))
		r.send(t, "@claude be brief")
		r.answered(t, "Briefly, then.")
		started := slices.DeleteFunc(r.chatProcesses(t), func(pid int) bool { return slices.Contains(processes, pid) })
		if next := r.lastRequest(); next.SessionID != stuck.SessionID || len(started) > 0 {
			t.Errorf("cancelling from %s lost the conversation or its process: %s", how, next)
		}
	}
}

func (r *rig) failures(t *testing.T) {
	r.newChat(t)
	r.plays(modelapi.Fail(401, "invalid x-api-key"))
	r.send(t, "@claude hello")
	r.answered(t, "claude auth login")
	r.Screenshot(t, "chat failing")

	r.newChat(t)
	r.set(t, "bridge.program", "/no/such/bridge")
	defer r.set(t, "bridge.program", "")
	r.send(t, "@claude hello")
	r.answered(t, "set bridge.program")
}

func (r *rig) set(t *testing.T, key string, value any) {
	t.Helper()
	r.Eval(t, `await vscode.workspace.getConfiguration().update(args[0], args[1], true)`, key, value)
}

func (r *rig) resuming(t *testing.T) {
	r.plays(modelapi.Say("The word is quince."))
	r.bed.Run(claudetty.Print(r.bed, r.api, r.folder, "Think of a word")).Exits(0)
	earlier := r.lastRequest()
	r.bed.Run(claudetty.Print(r.bed, r.api, r.bed.Dir("other"), "Another project")).Exits(0)

	r.plays(modelapi.Call("mcp__bridge__edit_apply", capitalise("five")), modelapi.Say("It was quince."))
	r.palette(t, "Resume a Conversation")
	r.WaitForText(t, picker, "New conversation")
	r.Screenshot(t, "conversations")
	testbed.Lacks(t, r.Text(t, picker), "Another project", "state of the user")
	r.choose(t, "Think of a word")
	r.choose(t, "Sonnet")
	r.choose(t, "Plan")
	testbed.Eventually(t, "a new chat", func() bool {
		return r.Text(t, replies) == "" && strings.Contains(r.Text(t, input), "@claude")
	})
	r.Type(t, "which word?"+kb.Enter)
	resumed := r.asked(t, "which word?")
	if resumed.SessionID != earlier.SessionID || !strings.Contains(resumed.Model, "sonnet") {
		t.Errorf("resumed as %s with %s", resumed.SessionID, resumed.Model)
	}
	testbed.Contains(t, resumed.Text, "The word is quince.", "Plan mode")
	r.answered(t, "It was quince.")
	testbed.Contains(t, r.Text(t, replies), "Resumed: Think of a word")
	testbed.Contains(t, r.lastRequest().ResultText(), "this is plan mode")
}

func (r *rig) typedFile(t *testing.T) {
	r.bed.Write("app/a/b/deep.txt", "far down\n")
	r.plays(modelapi.Say("Five words."))
	r.newChat(t)
	r.Type(t, "@claude count #notes")
	r.WaitForText(t, suggestions, "notes.txt")
	r.Type(t, kb.Tab)
	r.WaitForText(t, input, "#file:notes.txt")
	r.Type(t, "and #file:deep.txt, but not #file:none.txt please")
	r.run(t, "workbench.action.chat.submit") // Enter might take a suggestion.
	r.answered(t, "Five words.")
	r.Screenshot(t, "typed file")
	asked := r.lastRequest().NewText
	testbed.Contains(t, asked, " five", "far down")
	if count := strings.Count(asked, "The user attached "+filepath.Join(r.folder, "notes.txt")); count != 1 {
		t.Errorf("the picked file is attached %d times", count)
	}
	testbed.Contains(t, r.Text(t, replies), "none.txt was not attached")
}

func (r *rig) modelEntry(t *testing.T) {
	r.plays(modelapi.Say("Plainly, four."))
	reply := r.Eval(t, `
		const [model] = await vscode.lm.selectChatModels({vendor: 'bridge'});
		const {User, Assistant} = vscode.LanguageModelChatMessage;
		const response = await model.sendRequest([User('Two? See @notes.txt'), Assistant('Indeed two.'), User('And twice that?')]);
		let text = '';
		for await (const piece of response.text) text += piece;
		return text;`)
	testbed.Contains(t, reply, "Plainly, four.")
	asked := r.lastRequest()
	testbed.Contains(t, asked.Text, "Indeed two.", "And twice that?")
	testbed.Lacks(t, asked.Text, "five")
	if len(asked.Tools) > 0 {
		t.Errorf("plain chat has the tools %v", asked.Tools)
	}
}

func (r *rig) plainChat(t *testing.T) {
	r.plays(modelapi.Say("Plainly, six."))
	r.newChat(t)
	r.send(t, "And three times?")
	r.answered(t, "Plainly, six.")
	r.Screenshot(t, "plain chat")
}

func (r *rig) closing(t *testing.T) {
	r.plays(modelapi.Say("Goodbye."))
	r.newChat(t)
	r.send(t, "@claude wait here")
	r.answered(t, "Goodbye.")
	testbed.Must(t, syscall.Kill(r.HostPID(), syscall.SIGKILL))
	r.awaitNoClient(t)
}
