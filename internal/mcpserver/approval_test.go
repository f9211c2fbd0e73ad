package mcpserver

import (
	"os"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/approval"
	"session-bridge/internal/gemini"
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
)

func TestAFormThatIsAcceptedEmptyShowsNoPerson(t *testing.T) {
	for _, c := range []struct {
		eachTime bool
		content  any
		want     approval.Answer
	}{
		{true, nil, approval.Refused},
		{true, map[string]any{}, approval.Refused},
		{true, map[string]any{confirmField: false}, approval.Refused},
		{true, map[string]any{confirmField: true}, approval.Once},
		{false, nil, approval.Once},
		{false, map[string]any{rememberField: true}, approval.ForSession},
	} {
		var result mcp.ElicitationResult
		result.Action, result.Content = mcp.ElicitationResponseActionAccept, c.content
		if got := answerOf(approval.Question{EachTime: c.eachTime}, &result); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// ownGemini is Gemini CLI, with this process as the client.
type ownGemini struct{ gemini.Agent }

func (ownGemini) Identify(agent.Process) (agent.Identity, bool) {
	self, _ := proc.Find(os.Getpid())
	return agent.Identity{Client: &agent.Client{ID: self}}, true
}

func TestTheSettingAskNeedsADialogInAClientWithFixedApprovals(t *testing.T) {
	for _, c := range []struct {
		settings         string
		dialog, approved bool
	}{{"", false, true}, {"[permissions]\nwrite = 'ask'", false, false}, {"[permissions]\nwrite = 'ask'", true, true}} {
		bed := testbed.New(t)
		bed.Write(bed.State+"/config.toml", c.settings)
		a, err := app.New(app.Options{Role: app.Server, Getenv: bed.Getenv, Folder: bed.Dir("project"), HookOf: ownGemini{}, ClientApproves: true})
		testbed.Must(t, err)
		t.Cleanup(a.Close)
		if c.dialog {
			testbed.Must(t, a.Mesh().OnEvent(t.Context(), &agent.Event{Kind: agent.DialogOpened, Tool: agent.Tool{Own: "mesh_share"}}, &agent.Reply{}))
		}
		share, err := a.Runner().Find("mesh_share")
		testbed.Must(t, err)
		asking := consent{server: &Server{app: a, limits: a.Agent().Limits()}, call: &mcp.CallToolRequest{}}
		if err := asking.approve(t.Context(), share, []byte("{}")); (err == nil) != c.approved {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
