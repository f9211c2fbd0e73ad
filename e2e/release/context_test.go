package release

import (
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func TestAnUnusedPluginCostsLittleContext(t *testing.T) {
	const limit = 6000
	bed := testbed.New(t)
	api := modelapi.Start(t, func(modelapi.Request) modelapi.Reply { return modelapi.Say("Hello.") })
	firstRequest := func(flags ...string) modelapi.Request {
		before := len(api.Requests())
		bed.Run(claudetty.Print(bed, api, bed.Dir("project"), "Hello", flags...)).Exits(0)
		return api.Requests()[before]
	}
	without, with := firstRequest(), firstRequest("--plugin-dir", testbed.PluginDir(t))
	testbed.Contains(t, string(with.Body), "mesh_ask", "browser_click", "bridge:peers", "are peers")
	added := len(with.Body) - len(without.Body)
	t.Logf("the plugin adds %d bytes to %d", added, len(without.Body))
	if added >= limit {
		t.Errorf("that is over the limit of %d", limit)
	}
}
