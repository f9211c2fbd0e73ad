package mcpserver

import (
	"testing"
	"time"

	meshtools "session-bridge/internal/tools/mesh"
)

func TestAWaitEndsBeforeItsClientGivesUp(t *testing.T) {
	cases := map[string]map[string]string{
		"mesh_ask": {
			`{"text":"x"}`: "", `{"timeoutSeconds":290}`: "", `{"timeoutSeconds":-1}`: "", `{"timeoutSeconds":"long"}`: "", `[]`: "",
			`{"text":"x","timeoutSeconds":0}`: `{"text":"x","timeoutSeconds":290}`, `{"timeoutSeconds":291}`: `{"timeoutSeconds":290}`,
		},
		"mesh_listen": {``: `{"timeoutSeconds":290}`, `null`: `{"timeoutSeconds":290}`},
		"mesh_watch":  {`{"timeoutSeconds":null}`: `{"timeoutSeconds":290}`},
		"mesh_peers":  {`{}`: ""},
	}
	for _, each := range meshtools.Tools(meshtools.Sources{}) {
		for given, want := range cases[each.Name] {
			if want == "" {
				want = given
			}
			if got := string(withinCallLimit(each, []byte(given), 5*time.Minute)); got != want || string(withinCallLimit(each, []byte(given), 0)) != given {
				t.Errorf("%s %s: got %s", each.Name, given, got)
			}
		}
		delete(cases, each.Name)
	}
	if len(cases) > 0 {
		t.Errorf("there are no tools %v", cases)
	}
}
