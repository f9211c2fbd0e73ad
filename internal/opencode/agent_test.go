package opencode

import (
	"strings"
	"testing"
)

func TestTheCommandLineIsRead(t *testing.T) {
	for words, want := range map[string]commandLine{
		"":                                  {attended: true},
		"shop --auto":                       {attended: true, automatic: true},
		"--yolo":                            {attended: true, automatic: true},
		"--dangerously-skip-permissions":    {attended: true, automatic: true},
		"../shop -c --prompt run":           {attended: true, Continue: true},
		"--agent=plan -m a/b/c -s ses_1":    {attended: true, Agent: "plan", Model: "a/b/c", Session: "ses_1"},
		"--session ses_1 --fork":            {attended: true},
		"run fix ./main.go":                 {},
		"--log-level INFO serve --port 123": {},
	} {
		if got := readCommandLine(strings.Fields("opencode "+words), "/work/shop"); got != want {
			t.Errorf("%q: got %+v", words, got)
		}
	}
}

func TestAPatchIsAWrite(t *testing.T) {
	const input = `{"event":"tool.before","folder":"/a","tool":"apply_patch","input":{"patchText":"*** Update File: /a/b\n*** Add File: c"}}`
	if event, err := (Agent{}).ParseEvent([]byte(input), nil); err != nil || event.Tool.Subject != "b, c" || len(event.Tool.Writes) != 2 {
		t.Errorf("got %+v, %v", event, err)
	}
}

func TestADialogIsNoProofOfAPerson(t *testing.T) {
	const input = `{"event":"dialog.opened","tool":"bridge_mesh_trust","input":{"peer":"api"}}`
	if event, err := (Agent{}).ParseEvent([]byte(input), nil); err != nil || event.Tool.Own != "" || event.Tool.Name != "mesh_trust" {
		t.Errorf("got %+v, %v", event, err)
	}
}
