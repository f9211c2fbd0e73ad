package hooks

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
	meshtools "session-bridge/internal/tools/mesh"
)

// This file is the /bridge command. An action that only looks is answered here, at once and with no model request.
// For any other, the model is told how to do that one action.

//go:embed actions.md
var guides string

const help = `/bridge peers [PEER]         list the sessions, or show one
/bridge ask [@PEER] TEXT     ask, and wait for the answer
/bridge send [@PEER] TEXT    a note to one peer, or to all connected ones
/bridge status [MSG]         this session, or what became of a message
/bridge log [@PEER] [TEXT]   search this session's mail
/bridge editor [PEER]        what is open in an editor
/bridge start [NAME]         name this session, and share its editor and browser
/bridge connect PEER         make a peer the default to ask
/bridge disconnect PEER      undo connect
/bridge listen               do nothing but answer questions
/bridge stop                 leave, and tell connected peers`

func actions() (names []string) {
	for line := range strings.Lines(help) {
		names = append(names, strings.Fields(line)[1])
	}
	return names
}

func slashCommand(ctx context.Context, a *app.App, event *agent.Event, reply *agent.Reply) {
	if event.Command == nil {
		return
	}
	words := strings.Fields(event.Command.Words)
	action := "help"
	if len(words) > 0 {
		action, words = strings.ToLower(words[0]), words[1:]
	}
	switch name, input := lookingCall(action, words); {
	case !slices.Contains(actions(), action) && event.Command.Answerable:
		reply.Answer = helpFor(action)
	case !slices.Contains(actions(), action):
		reply.Context = append(reply.Context, "Call no tool. Show the user this:\n"+text.Fence(helpFor(action)))
	case name != "" && event.Command.Answerable:
		a.Mesh().ForPerson = true
		a.Mesh().IgnorePrompt()
		reply.Answer = look(ctx, a, name, input)
	default:
		if _, guide, found := strings.Cut(guides, "## "+action+"\n\n"); found {
			guide, _, _ = strings.Cut(guide, "\n## ")
			reply.Context = append(reply.Context, strings.TrimSpace(guide))
		}
	}
}

func helpFor(action string) string {
	if action == "help" {
		return help
	}
	mistake := fmt.Sprintf("/bridge has no action %q. %s", text.Head(action, 40), text.DidYouMean(action, actions()))
	return strings.TrimSpace(text.Line(mistake)) + "\n" + help
}

// lookingCall returns the tool call that an action stands for, or "" if the action does more than look.
func lookingCall(action string, words []string) (name string, input any) {
	switch action {
	case "peers":
		if wanted := strings.Join(words, " "); wanted != "--all" {
			return "mesh_peers", meshtools.PeersInput{Peer: wanted}
		}
		return "mesh_peers", meshtools.PeersInput{All: true}
	case "status":
		return "mesh_status", meshtools.StatusInput{ID: strings.Join(words, " ")}
	case "log":
		var in meshtools.LogInput
		if len(words) > 0 && strings.HasPrefix(words[0], "@") {
			in.Peer, words = words[0], words[1:]
		}
		if in.Grep = strings.Join(words, " "); len(words) == 1 && strings.HasPrefix(in.Grep, "msg-") {
			in.ID, in.Grep = in.Grep, ""
		}
		return "mesh_log", in
	}
	return "", nil
}

// look runs a tool for the user, and returns its result or its error as lines for a terminal.
func look(ctx context.Context, a *app.App, name string, input any) string {
	arguments, _ := json.Marshal(input)
	output, err := a.Runner().Run(ctx, tool.Request{Tool: name, Arguments: arguments, Via: "hook", Approve: tool.Approved})
	if err != nil {
		failure := fault.From(err)
		return text.Printable(strings.TrimSpace("bridge: " + failure.Message + "\n" + failure.Hint))
	}
	return text.Printable(output.Result.(meshtools.Viewable).ForUser())
}
