package chat

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/testbed/vscodebed"
)

const (
	sessionList = ".agent-sessions-viewer .monaco-list-row"
	menuItems   = ".action-widget .monaco-list-row"
)

func (r *rig) allowingProposals(t *testing.T) {
	offered := func() bool {
		return strings.Contains(r.Eval(t, `return (await vscode.commands.getCommands()).filter((id) => id.includes('openNewChatSessionInPlace'))`), "bridge-claude")
	}
	if offered() {
		t.Error("the session picker has an entry although proposed APIs are off")
	}
	r.AllowProposals(t)
	testbed.Eventually(t, "the session picker's entry", offered)
}

// option picks from the menu of a button under the input.
func (r *rig) option(t *testing.T, current, wanted string) {
	t.Helper()
	r.Click(t, input+" .action-label", current)
	r.Click(t, menuItems, wanted)
	r.WaitForText(t, input+" .action-label", wanted)
}

func (r *rig) typeIn(t *testing.T, message string) {
	t.Helper()
	r.run(t, "workbench.action.chat.focusInput")
	r.Type(t, message+kb.Enter)
}

func (r *rig) newSession(t *testing.T) {
	r.newChat(t)
	// Without Copilot, only a wide panel has the session list.
	r.run(t, "workbench.action.maximizeAuxiliaryBar")
	r.option(t, "Local", "Claude (Bridge)")
	r.option(t, "Default model", "Haiku")
	r.Screenshot(t, "session picker")
	r.plays(modelapi.Call("mcp__bridge__edit_apply", capitalise("five")), modelapi.Say("All capitals."))
	r.typeIn(t, "shout")
	r.WaitForText(t, sessionList, "shout") // While its first turn runs.
	r.decide(t, "oldText: five", "Allow")
	r.answered(t, "All capitals.")
	testbed.Eventually(t, "the session to look idle", func() bool {
		return !strings.Contains(r.Text(t, sessionList), "Working") &&
			vscodebed.Do(t, r.Window, chromedp.Evaluate[bool](`!document.querySelector('`+input+` .codicon-stop-circle')`))
	})
	r.Screenshot(t, "session")
	first := r.asked(t, "shout")
	testbed.Contains(t, first.Model+first.NewText, "haiku", "state of the user's editor")
	testbed.Contains(t, r.file("notes.txt")+r.Text(t, replies), "FIVE", "Edited:")

	r.option(t, "Ask first", "Plan")
	r.plays(modelapi.Say("A plan."))
	r.typeIn(t, "whisper")
	r.answered(t, "A plan.")
	if second := r.lastRequest(); second.SessionID != first.SessionID || !second.Brings("Plan mode") {
		t.Errorf("the follow-up to %s is %s", first.SessionID, second)
	}
}

func (r *rig) listedSession(t *testing.T) {
	r.plays(modelapi.Call("Read", args{"file_path": r.folder + "/notes.txt"}), modelapi.Say("The **fruit** is medlar."))
	r.bed.Run(claudetty.Print(r.bed, r.api, r.folder, "Name a fruit")).Exits(0)
	earlier := r.lastRequest()
	r.Click(t, `[aria-label^="Refresh Agent Sessions"]`, "")
	r.WaitForText(t, sessionList, "Name a fruit")
	r.Screenshot(t, "session list")
	// The mouse would also open a preview, with a second copy of the chat.
	r.Eval(t, `vscode.commands.executeCommand('workbench.action.chat.history')`)
	r.choose(t, "Name a fruit")
	r.answered(t, "The fruit is medlar.")
	r.WaitForText(t, input, "Ask first")
	if asked := r.Text(t, ".interactive-request .value"); strings.TrimSpace(asked) != "Name a fruit" {
		t.Errorf("the earlier prompts are shown as %q", asked)
	}

	r.plays(modelapi.Say("Brown."))
	r.typeIn(t, "its colour?")
	r.answered(t, "Brown.")
	r.Screenshot(t, "session resumed")
	if resumed := r.lastRequest(); resumed.SessionID != earlier.SessionID {
		t.Errorf("%s was not resumed: %s", earlier.SessionID, resumed)
	}
}
