package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"session-bridge/internal/audit"
	"session-bridge/internal/config"
	"session-bridge/internal/tool"
)

type mail struct{}

func (mail) Text() string { return "mail" }

// mailOutput is a result that records what it is told of its handover.
func mailOutput(t *testing.T, heard *[]tool.Handover) *tool.Output {
	listen := tool.New(tool.Spec{Name: "listen", Tier: tool.Mesh}, func(_ context.Context, call *tool.Call, _ struct{}) (mail, error) {
		call.OnHandover(func(outcome tool.Handover) { *heard = append(*heard, outcome) })
		return mail{}, nil
	})
	runner := tool.Runner{Tools: []*tool.Tool{listen}, Audit: func(audit.Record) {}, Settings: func() (*config.Config, error) { return config.Default(), nil }}
	output, err := runner.Run(t.Context(), tool.Request{Tool: "listen"})
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func TestMailComesBackWheneverItsCallIsCancelled(t *testing.T) {
	for steps, want := range map[string][]tool.Handover{
		"arrive return write":        {tool.Handed},
		"arrive return fail":         {tool.Withheld},
		"cancel arrive return write": {tool.Withheld},
		"arrive cancel return write": {tool.Withheld},
		"arrive return cancel write": {tool.Doubtful},
		"arrive return write cancel": {tool.Handed, tool.Doubtful},
		"arrive return fail cancel":  {tool.Withheld},
		"other arrive return write":  {tool.Handed},
	} {
		var heard []tool.Handover
		calls, c, ctx := newCalls(), &call{key: keyOf("", json.RawMessage(`"a<b"`))}, t.Context()
		for step := range strings.FieldsSeq(steps) {
			switch step {
			case "arrive":
				ctx, _ = calls.begin(ctx, c)
			case "return":
				_ = watchOutput(ctx, mailOutput(t, &heard))
			case "cancel":
				calls.cancel(keyOf("", json.RawMessage(`"a\u003cb"`)))
			case "other":
				calls.cancel(keyOf("another client", json.RawMessage(`"a<b"`)))
			default:
				calls.finish(c, step == "write")
			}
		}
		if !slices.Equal(heard, want) {
			t.Errorf("%s: the handler heard %v, want %v", steps, heard, want)
		}
	}
}

func TestLargeCallsAreRefusedUntilOthersEnd(t *testing.T) {
	calls, first := newCalls(), &call{tool: "send", size: MaxPendingBytes}
	admitted := func(c *call) bool {
		_, err := calls.begin(t.Context(), c)
		return err == nil
	}
	if !admitted(first) || admitted(&call{tool: "reply", size: smallCall + 1}) || !admitted(&call{tool: "peers"}) {
		t.Fatal("only the second large call should be refused")
	}
	if calls.finish(first, true); !admitted(&call{tool: "reply", size: MaxPendingBytes}) {
		t.Fatal("a finished call still counts")
	}
}

func TestAnOverlongLineIsSkippedAndKeepsItsID(t *testing.T) {
	for _, length := range []int{2000, 4040, 4096, 50_000} {
		params := `"params":{"id":9,"text":"` + strings.Repeat("x", length) + `","id":8}`
		for line, id := range map[string]string{
			`{"jsonrpc":"2.0","id":7,"method":"tools/call",` + params + `}`:      "7",
			`{"method":"tools/call",` + params + `,"jsonrpc":"2.0","id":"a\"b"}`: `"a\"b"`,
			`{` + params + `, "id": 12 , "jsonrpc": "2.0"} ` + "\r":              "12",
			`{"jsonrpc":"2.0","method":"notifications/x",` + params + `}`:        "",
		} {
			lines := bufio.NewReader(strings.NewReader(line + "\nnext"))
			ends, whole, _ := readLine(lines, 1000)
			if got := string(idAtEdges(ends)); whole || got != id {
				t.Errorf("%.40s… of %d bytes: whole %v, id %q, want %q", line, length, whole, got, id)
			}
			if next, whole, _ := readLine(lines, 1000); string(next) != "next" || !whole {
				t.Errorf("the next line is %.40q", next)
			}
		}
	}
}
