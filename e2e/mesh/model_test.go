package mesh

import (
	"regexp"
	"strings"
	"sync"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

const toolPrefix = "mcp__plugin_bridge_bridge__"

var (
	commandWords = regexp.MustCompile(`(?s)<words>\n(.*?)\n</words>`)
	question     = regexp.MustCompile(`MESSAGE_ID=(\S+)\n(?:[A-Z].*\n)*\S+ asks \(.*\):\n` + "`+\n(.*)")
	plainAsk     = regexp.MustCompile(`(?m)^ask (\S+) (.+)$`)
	knownFact    = regexp.MustCompile(`Remember: ([^\n]+)`)
)

// model does what the /bridge command and a wake's text tell it to. It answers
// from its own conversation: with what its user has told it to remember.
type model struct {
	// first, if set, gets each request first. With a zero Reply it leaves it to the model.
	first func(modelapi.Request) modelapi.Reply

	listening sync.Map
}

func call(name string, input args) modelapi.Reply { return modelapi.Call(toolPrefix+name, input) }

func (m *model) respond(r modelapi.Request) modelapi.Reply {
	if m.first != nil {
		if reply := m.first(r); reply.Text != "" || reply.Calls != nil {
			return reply
		}
	}
	if strings.Contains(r.NewText, "Request interrupted") {
		m.listening.Delete(r.SessionID)
	}
	if words := commandWords.FindAllStringSubmatch(r.NewText, -1); words != nil && r.LastTool == "" && !r.Brings("\nMESSAGE_ID=") {
		return m.command(r, words[len(words)-1][1])
	}
	if asking := plainAsk.FindStringSubmatch(r.NewText); asking != nil && r.LastTool == "" {
		return call("mesh_ask", args{"peer": asking[1], "text": asking[2]})
	}
	var replies modelapi.Reply
	for _, asked := range question.FindAllStringSubmatch(r.NewText+"\n"+r.ResultText(), -1) {
		answer := "About '" + asked[2] + "': I know nothing."
		if fact := knownFact.FindStringSubmatch(r.Text); fact != nil {
			answer = "About '" + asked[2] + "': " + fact[1]
		}
		replies.Calls = append(replies.Calls, call("mesh_reply", args{"id": asked[1], "text": answer}).Calls...)
	}
	_, listening := m.listening.Load(r.SessionID)
	switch {
	case replies.Calls != nil:
		return replies
	case listening && r.LastTool == toolPrefix+"mesh_reply":
		return call("mesh_listen", args{})
	case len(r.Results) > 0:
		return modelapi.Say("Result: " + r.ResultText())
	}
	return modelapi.Say("Noted.")
}

func (m *model) command(r modelapi.Request, words string) modelapi.Reply {
	action, rest, _ := strings.Cut(words, " ")
	input := args{}
	switch action {
	case "start":
		if rest != "" {
			input["name"] = rest
		}
	case "connect", "disconnect":
		input["peer"] = rest
	case "ask":
		if peer, named := strings.CutPrefix(rest, "@"); named {
			input["peer"], rest, _ = strings.Cut(peer, " ")
		}
		input["text"] = rest
	case "listen":
		m.listening.Store(r.SessionID, true)
	}
	return call("mesh_"+action, input)
}

// claude starts an interactive client with the plugin in the named folder.
func (w *world) claude(api *modelapi.Server, folder string, flags ...string) *claudetty.Client {
	w.t.Helper()
	return claudetty.Start(w.Bed, api, w.Dir(folder), append([]string{"--plugin-dir", testbed.PluginDir(w.t)}, flags...)...)
}

// started is claude, once /bridge start has run and the turn has ended.
func (w *world) started(api *modelapi.Server, folder string) *claudetty.Client {
	w.t.Helper()
	client := w.claude(api, folder)
	client.Type("/bridge start")
	client.WaitFor("Bridge active as " + folder)
	w.awaitState(folder, "listening")
	return client
}
