package mcpserver

import (
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"session-bridge/internal/approval"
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
