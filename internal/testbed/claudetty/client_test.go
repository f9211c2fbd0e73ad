package claudetty_test

import (
	"os"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func TestAConversationOnATerminal(t *testing.T) {
	bed := testbed.New(t)
	api := modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		switch {
		case r.LastTool == "Bash":
			return modelapi.Say("the file is made")
		case r.Brings("make a file"):
			return modelapi.Call("Bash", map[string]any{"command": "touch made"})
		}
		return modelapi.Say("nothing to do")
	})
	project := bed.Dir("a project")
	client := claudetty.Start(bed, api, project)

	long := strings.Repeat("it's $(long) and wraps ", 12) + "here;"
	client.Type(long)
	first := api.WaitForText(long)
	client.WaitFor("nothing to do")

	client.Type("make a file")
	client.Approve()
	client.WaitFor("the file is made")
	_, err := os.Stat(project + "/made")
	testbed.Must(t, err)

	client.Type("/clear")
	client.Type("after the clear")
	if api.WaitForText("after the clear").SessionID == first.SessionID {
		t.Error("/clear kept the conversation's id")
	}
	client.Exit()
	transcript, err := os.ReadFile(claudetty.Transcript(bed, first.SessionID))
	testbed.Must(t, err)
	testbed.Contains(t, string(transcript), "make a file")
}

func TestTwoClientsEndApart(t *testing.T) {
	bed := testbed.New(t)
	api := modelapi.Start(t, func(modelapi.Request) modelapi.Reply { return modelapi.Say("still here") })
	one := claudetty.Start(bed, api, bed.Dir("one"))
	two := claudetty.Start(bed, api, bed.Dir("two"))
	one.Kill()
	two.Type("are you there")
	two.WaitFor("still here")
	two.CloseTerminal()
}
