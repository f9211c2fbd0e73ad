package hooks

import (
	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/config"
)

// approve spares the user a dialog for tools that need none. A command's own
// grant lasts one turn, so a woken session would otherwise stop at a dialog.
func approve(a *app.App, event *agent.Event, reply *agent.Reply) {
	name := event.Tool.Own
	if event.Kind != agent.ToolStarting || name == "" {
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
		reply.Decide(agent.Deny, `denied: `+name+` is turned off by the bridge setting `+key+` = "deny"`)
	case t.AsksPerson([]byte(event.Tool.Arguments)):
		reply.Decide(agent.Ask, "bridge: only you can let one session take work from another, so you are asked every time")
	case t.IsPreview([]byte(event.Tool.Arguments)):
		reply.Decide(agent.Allow, "bridge: a preview changes nothing")
	case permission == config.Ask:
		reply.Decide(agent.Ask, `bridge: `+key+` = "ask"`)
	case permission == config.Allow:
		reply.Decide(agent.Allow, `bridge: `+key+` = "allow"`)
	case t.RunsUnasked():
		reply.Decide(agent.Allow, "bridge: "+string(t.Tier)+" tools need no approval")
	}
}
