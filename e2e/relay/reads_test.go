package relay_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

func TestABrowserIsReadFromAnotherHostOnlyWhereBothGatesAllow(t *testing.T) {
	testbed.Program(t, "chromium")
	_, app, lib := twoHosts(t, "max_payload: 4KB")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!DOCTYPE html><button>Buy</button>"+strings.Repeat("<p>Tea, coffee and biscuits", 30))
	}))
	defer site.Close()
	front := lib.host.MCP(lib.folder, "--session", lib.id, "--approvals", "client")
	front.OK("browser_launch", testbed.Args{"url": site.URL})
	back, peer := app.host.MCP(app.folder), testbed.Args{"peer": "lib@build"}
	testbed.Contains(t, back.Fails("browser_ax_tree", peer, "denied"), "bridge config relay.share browser")

	lib.run("config", "relay.share", "browser").Exits(0)
	testbed.Contains(t, back.OK("browser_ax_tree", peer), `button "Buy"`, "another machine, the host build")
	testbed.Eventually(t, "the group to show", func() bool { return slices.Equal(app.host.peer("lib@build").Share, []string{"browser"}) })
	shot := string(asJSON(t, back.Call("browser_screenshot", peer)))
	if !strings.Contains(shot, "image/") || len(shot) < 8192 {
		t.Fatalf("no picture over the payload limit: %.500s", shot)
	}

	front.OK("mesh_share", testbed.Args{"groups": []string{}})
	testbed.Contains(t, back.Fails("browser_ax_tree", peer, "denied"), "does not share its browser")
}
