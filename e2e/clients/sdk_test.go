package clients

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

func TestTheOfficialSDK(t *testing.T) {
	modules := filepath.Join(testbed.Checkout(), ".tools", "mcp-sdk", "node_modules")
	if !statedir.Exists(modules) {
		testbed.Unavailable(t, "the MCP SDK is missing; `make test` fetches it")
	}
	for _, version := range []string{"1", "2"} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run("version "+version+" over "+transport, func(t *testing.T) {
				bed := testbed.New(t)
				bed.Setenv("NODE_PATH", modules)
				useSDK(t, bed, version, transport)
			})
		}
	}
}

func useSDK(t *testing.T, bed *testbed.Bed, version, transport string) {
	notes := bed.Write("app/notes.txt", "one two three four\n")
	bed.Bridge(bed.Dir("shout"), "start").Exits(0)
	bed.StartBridge(bed.Dir("shout"), "listen", "--exec", "tr a-z A-Z")
	target := []string{testbed.Binary(t)}
	if transport == "http" {
		s := serve(bed)
		target = []string{s.URL, s.token()}
	}
	var seen struct{ Tools, Questions, Results []string }
	script := filepath.Join(testbed.Checkout(), "e2e", "clients", "testdata", "client.cjs")
	bed.Run(bed.Command(bed.Dir("app"), testbed.Program(t, "node"), append([]string{script, version, transport}, target...)...)).Exits(0).JSON(&seen)

	var tools []struct{ Name string }
	bed.Bridge(bed.Root, "tools", "--json").Exits(0).JSON(&tools)
	if len(tools) != len(seen.Tools) || !slices.Contains(seen.Tools, tools[0].Name) {
		t.Errorf("the SDK lists %v, and bridge has %v", seen.Tools, tools)
	}
	for i, want := range [][]string{
		{"ok ", "sdk"}, {"ok ", "GRößE?"}, {"ok ", "one two three four"},
		{"failed denied: the user did not approve"}, {"+one TWO three"}, {"THREE"}, {"FOUR"}, {"failed invalid_argument", "colour"},
	} {
		testbed.Contains(t, seen.Results[i], want...)
	}
	if len(seen.Questions) != 3 {
		t.Fatalf("the last edit was allowed for the session, yet the questions were %q", seen.Questions)
	}
	testbed.Contains(t, seen.Questions[0], "Allow edit_apply?", "Asked by sdk-client", "newText: ONE")
	edited, err := os.ReadFile(notes)
	testbed.Must(t, err)
	testbed.Contains(t, string(edited), "one TWO THREE FOUR")
}

func TestAnUnansweredElicitationRunsNothing(t *testing.T) {
	bed := testbed.New(t)
	bed.Write("app/notes.txt", "one\n")
	bed.Bridge(bed.Root, "config", "approvalSeconds", "1").Exits(0)
	lapsed := make(chan struct{})
	client := bed.ConnectMCP(bed.Command(bed.Dir("app"), testbed.Binary(t), "mcp"), func(string, json.RawMessage) any {
		<-lapsed
		return testbed.Args{"action": "accept", "content": testbed.Args{"remember": true}}
	})
	testbed.Contains(t, client.Fails("edit_apply", testbed.Args{"file": "notes.txt", "oldText": "one", "newText": "two"}, "denied"), "within 1s")
	close(lapsed)
	testbed.Contains(t, client.OK("editor_read", testbed.Args{"file": "notes.txt"}), "one")
	testbed.Contains(t, bed.Bridge(bed.Root, "audit", "--json").Stdout, `"outcome":"denied"`)
}
