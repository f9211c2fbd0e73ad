package hooks

import (
	"strings"

	"session-bridge/internal/app"
	"session-bridge/internal/config"
	"session-bridge/internal/tool"
)

// toolPrefix is what Claude Code puts before the names of the plugin's tools.
const toolPrefix = "mcp__plugin_bridge_bridge__"

// approve spares the user a dialog for tools that need none. A command's own
// grant lasts one turn, so a woken session would otherwise stop at a dialog.
func approve(a *app.App, event *Event, reply *Reply) {
	name, ours := strings.CutPrefix(event.ToolName, toolPrefix)
	if event.Name != "PreToolUse" || !ours {
		return
	}
	t, err := a.Runner().Find(name)
	if err != nil {
		return
	}
	settings, err := a.Config.Load()
	if err != nil {
		return
	}
	switch permission, key := t.Permission(settings); {
	case permission == config.Deny:
		reply.Deny(`denied: ` + name + ` is turned off by the bridge setting ` + key + ` = "deny"`)
	case permission == config.Ask:
		reply.decide("ask", `bridge: `+key+` = "ask"`)
	case permission == config.Allow:
		reply.Allow(`bridge: ` + key + ` = "allow"`)
	case !t.NeedsApproval() && t.Group != tool.GroupTerminal && t.Group != tool.GroupDebug:
		reply.Allow("bridge: " + string(t.Tier) + " tools need no approval")
	}
}
