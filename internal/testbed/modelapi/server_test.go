package modelapi_test

import (
	"net/http"
	"slices"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func TestTheRealClientRunsAScriptedToolCall(t *testing.T) {
	bed := testbed.New(t)
	file := bed.Write("project/note.txt", "the colour is teal")
	api := modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		if r.LastTool == "" {
			return modelapi.Call("Read", map[string]any{"file_path": file})
		}
		return modelapi.Say("I read: " + r.ResultText())
	})
	var result struct {
		Result    string
		SessionID string `json:"session_id"`
	}
	bed.Run(claudetty.Print(bed, api, bed.Dir("project"), "which colour?", "--output-format", "json")).Exits(0).JSON(&result)
	testbed.Contains(t, result.Result, "I read: ", "teal")

	requests := api.Requests()
	if len(requests) != 2 || requests[0].SessionID != result.SessionID || !slices.Contains(requests[0].Tools, "Read") {
		t.Fatalf("requests: %v", requests)
	}
	testbed.Contains(t, requests[0].NewText, "which colour?")
	testbed.Lacks(t, requests[1].NewText, "which colour?")
	testbed.Contains(t, requests[1].Text, "which colour?", "teal")
}

func TestTheRealClientSeesAScriptedError(t *testing.T) {
	bed := testbed.New(t)
	bed.Setenv("CLAUDE_CODE_MAX_RETRIES", "0")
	api := modelapi.Start(t, func(modelapi.Request) modelapi.Reply { return modelapi.Fail(http.StatusUnauthorized, "bad key") })
	var result struct {
		Status int `json:"api_error_status"`
	}
	bed.Run(claudetty.Print(bed, api, bed.Dir("project"), "hello", "--output-format", "json")).Exits(1).JSON(&result)
	if result.Status != http.StatusUnauthorized {
		t.Fatalf("status %d", result.Status)
	}
}

func TestABlockedScriptIsReleasedWhenTheClientDies(t *testing.T) {
	bed := testbed.New(t)
	api := modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		<-r.Done
		return modelapi.Say("too late")
	})
	client := bed.Start(claudetty.Print(bed, api, bed.Dir("project"), "hang on"))
	request := api.WaitForText("hang on")
	client.Kill()
	testbed.Eventually(t, "the request to end", func() bool {
		select {
		case <-request.Done:
			return true
		default:
			return false
		}
	})
}
