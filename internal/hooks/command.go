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

// This file is the /bridge command. An action that only looks, or that only the user may do, is answered here, at once and with no model request.
// For any other, the model is told how to do that one action.

//go:embed actions.md
var guides string

const help = `/bridge peers [PEER]         list the sessions, or show one
/bridge ask [@PEER] TEXT     ask, and wait for the answer
/bridge send [@PEER] TEXT    a note to one peer, or to all connected ones
/bridge watch PEER           be woken when it has finished
/bridge spawn TEXT           start another agent, with a task
/bridge trust PEER           take work from that peer; --revoke ends that
/bridge status [MSG]         this session, or what became of a message
/bridge log [@PEER] [TEXT]   search this session's mail
/bridge overlap [FILE]       files that several sessions have changed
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
	switch name, input := directCall(action, words); {
	case event.Kind == agent.ToolStarting && action == "trust":
		reply.Decide(agent.Deny, "denied: only the user grants trust, so this command can't be scheduled. mesh_trust asks them.")
	case event.Kind == agent.ToolStarting:
	case event.Command.Scheduled && action == "trust":
		reply.Answer = "bridge: a scheduled prompt can't grant trust. If you have typed this, type it again in a few seconds."
	case !slices.Contains(actions(), action) && event.Command.Answerable:
		reply.Answer = helpFor(action)
	case !slices.Contains(actions(), action):
		reply.Context = append(reply.Context, "Call no tool. Show the user this:\n"+text.Fence(helpFor(action)))
	case name != "" && event.Command.Answerable:
		a.Mesh().ForPerson = true
		a.Mesh().IgnorePrompt()
		reply.Answer = look(ctx, a, name, input)
	case action == "trust":
		// The user has typed this, and no model must stand between them and it.
		reply.Context = append(reply.Context, "Call no tool. Show the user this:\n"+text.Fence(look(ctx, a, name, input)))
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

// directCall returns the tool call that an action stands for, or "" if the action needs the model.
func directCall(action string, words []string) (name string, input any) {
	switch action {
	case "peers":
		if wanted := strings.Join(words, " "); wanted != "--all" {
			return "mesh_peers", meshtools.PeersInput{Peer: wanted}
		}
		return "mesh_peers", meshtools.PeersInput{All: true}
	case "trust":
		peer := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "--revoke" })
		return "mesh_trust", meshtools.TrustInput{Peer: strings.Join(peer, " "), Revoke: len(peer) < len(words)}
	case "status":
		return "mesh_status", meshtools.StatusInput{ID: strings.Join(words, " ")}
	case "overlap":
		return "mesh_overlap", meshtools.OverlapInput{File: strings.TrimPrefix(strings.Join(words, " "), "@")}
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
