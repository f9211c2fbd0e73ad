package relay_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/nvimbed"
)

func TestABrowserIsReadFromAnotherHostOnlyWhereBothGatesAllow(t *testing.T) {
	t.Parallel()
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

func TestAPeersEditorContextCrossesHostsOnlyIfASettingNamesIt(t *testing.T) {
	t.Parallel()
	_, app, lib := twoHosts(t, "")
	laptop, build := app.host, lib.host
	file := build.Write("lib/limits.txt", "retries = 3\n")
	neovim := nvimbed.Start(build.Bed, lib.folder, "")
	neovim.Lua(t, `vim.cmd.edit(args[1]) vim.api.nvim_buf_set_lines(0, 0, 1, true, {'retries = 7'})`, file)
	lib.start("listen", "--follow")
	equal(t, "the editor at home", build.sees("lib", peers.Listening).Editor, "nvim")
	equal(t, "the editor from afar", laptop.sees("lib@build", peers.Listening).Editor, "")
	refusal := app.run("editor", "lib@build").Exits(1)
	testbed.Contains(t, refusal.Stderr, "bridge config relay.share editor")
	testbed.Lacks(t, refusal.Stdout+refusal.Stderr, "limits.txt")

	lib.run("config", "relay.share", "editor").Exits(0)
	var context struct {
		Editor, ActiveFile string
		Unsaved            []string
	}
	app.run("call", "editor_context", "peer=lib@build", "--json").Exits(0).JSON(&context)
	equal(t, "the context", fmt.Sprint(context), fmt.Sprintf("{nvim %s [%[1]s]}", file))
	testbed.Contains(t, app.run("editor", "lib@build").Exits(0).Stdout, "limits.txt")
	testbed.Contains(t, laptop.MCP(app.folder).OK("editor_read", testbed.Args{"peer": "lib@build", "file": "limits.txt"}), "retries = 7", "the host build")
	testbed.Eventually(t, "the editor to show", func() bool { return laptop.peer("lib@build").Editor == "nvim" })
	testbed.Contains(t, lib.run("audit").Exits(0).Stdout, "peer:app@laptop")

	build.Write("lib/.env", "KEY=s3cret\n")
	testbed.Lacks(t, laptop.MCP(app.folder).Fails("editor_read", testbed.Args{"peer": "lib@build", "file": ".env"}, "denied"), "s3cret")
}

func TestACallEndsAtTheOtherHostWhenItsCallerIsKilled(t *testing.T) {
	t.Parallel()
	_, app, lib := twoHosts(t, "")
	build := lib.host
	lib.run("config", "relay.share", "editor").Exits(0)
	build.Write("lib/.git/HEAD", "ref: refs/heads/main\n")
	testbed.Must(t, os.Chmod(build.Write("slow/git", "#!/bin/sh\ntouch "+build.Root+"/started; exec sleep 600"), 0o700))
	build.Setenv("PATH", build.Root+"/slow:"+build.Getenv("PATH"))
	lib.start("listen", "--follow")
	app.host.sees("lib@build", peers.Listening)

	calling := app.start("call", "git_status", "peer=lib@build")
	testbed.Eventually(t, "git to start", func() bool { return statedir.Exists(build.Root + "/started") })
	calling.Kill()
	var audit string
	testbed.Eventually(t, "the call's end", func() bool {
		audit = lib.run("audit").Exits(0).Stdout
		return strings.Contains(audit, "git_status")
	})
	testbed.Contains(t, audit, "cancelled")
}
