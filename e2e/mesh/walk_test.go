package mesh

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

var (
	walkSeed  = flag.Uint64("walk.seed", 1, "the seed of the random walk")
	walkSteps = flag.Int("walk.steps", 10, "how many things the user does in the random walk")
)

// walk is a user who does things to one client at random, and a peer who asks it something after each.
type walk struct {
	*world
	api    *modelapi.Server
	client *claudetty.Client
	app    shell

	id, name     string
	inBackground bool
	step         int
}

// pid is the process that runs the conversation now.
func (k *walk) pid() int {
	return int(readObject(k.State + "/sessions/" + k.id + "/manifest.json")["client"].(args)["pid"].(float64))
}

func (k *walk) prompt(words string) {
	words = fmt.Sprint(words, " ", k.step)
	k.client.Type(words)
	k.api.WaitForText(words)
}

// changeConversation types one of the client's own commands, and waits for the session to have one more conversation.
func (k *walk) changeConversation(command string) {
	conversations := func() string {
		return toJSON(readObject(k.State + "/sessions/" + k.id + "/manifest.json")["conversations"])
	}
	before := conversations()
	k.client.Type(command)
	eventually(k.t, "another conversation", func() bool { return conversations() != before })
}

// endsEarly asks, and expects the question to stand with that reason. It returns the question's id.
func (k *walk) endsEarly(exit int, code, reason string) string {
	told := decode[failure](k.app.run("ask", "--json", "--unless-blocked", "--timeout", "50", "--to", k.name, "meanwhile?").Exits(exit))
	equal(k.t, "the code", told.Error.Code, code)
	contains(k.t, told.Error.Message, reason)
	return told.MessageID
}

func (k *walk) endAndResume(end func()) {
	// Only a conversation with a saved turn can be resumed.
	k.prompt("Save this")
	conversation := k.api.WaitForText(fmt.Sprint("Save this ", k.step)).SessionID
	eventually(k.t, "the transcript", func() bool {
		saved, _ := os.ReadFile(claudetty.Transcript(k.Bed, conversation))
		return strings.Contains(string(saved), fmt.Sprint("Save this ", k.step))
	})
	k.awaitState(k.name, "listening")
	end()
	kept := k.endsEarly(4, "peer_away", "its client has ended")
	k.client = claudetty.StartFromShell(k.Bed, k.api, k.Dir("library"), "--resume", conversation)
	eventually(k.t, "the session to be back", func() bool { return k.peer(k.name).State != "away" })
	k.app.run("wait", kept).Exits(0)
}

type move struct {
	name string
	// inTerminal says that the move needs the conversation to run in its terminal's own process.
	inTerminal bool
	do         func(*walk)
}

var moves = []move{
	{"type", false, func(k *walk) { k.prompt("Carry on") }},
	{"draft", false, func(k *walk) { k.client.Draft("half a thought") }},
	{"Esc", false, func(k *walk) {
		k.prompt("Think for ever")
		k.client.Press("Escape")
	}},
	{"/clear", false, func(k *walk) { k.changeConversation("/clear") }},
	{"/rename", false, func(k *walk) {
		k.name = fmt.Sprint("work-", k.step)
		k.client.Type("/rename " + k.name)
		k.awaitState(k.name, "listening")
	}},
	{"Left", true, func(k *walk) {
		k.toBackground(k.client)
		k.inBackground = true
	}},
	{"suspend", true, func(k *walk) {
		k.client.Press("C-z")
		k.awaitState(k.name, "blocked")
		kept := k.endsEarly(1, "peer_blocked", "suspended")
		k.client.Press("fg", "Enter")
		k.app.run("wait", kept).Exits(0)
	}},
	{"kill, and resume", true, func(k *walk) { k.endAndResume(k.client.Kill) }},
	{"/exit, and resume", true, func(k *walk) { k.endAndResume(k.client.Exit) }},
}

// leaveBackground ends the background process as its user can, so that the walk can go on in a terminal.
func (k *walk) leaveBackground() {
	k.endAndResume(func() {
		pid := k.pid()
		k.Run(k.Command(k.Root, testbed.Program(k.t, "claude"), "stop", k.clientStatus(pid)["jobId"].(string))).Exits(0)
		k.client.Kill()
		eventually(k.t, "the background process to end", func() bool { return syscall.Kill(pid, 0) != nil })
	})
	k.inBackground = false
}

func TestARandomWalkNeverLeavesAnAskerInTheDark(t *testing.T) {
	if !testbed.Isolated(t, fmt.Sprint("-walk.seed=", *walkSeed), fmt.Sprint("-walk.steps=", *walkSteps)) {
		return
	}
	k := &walk{world: newWorld(t), name: "library"}
	k.api = modelapi.Start(t, (&model{first: func(r modelapi.Request) (reply modelapi.Reply) {
		if r.Brings("Think for ever") && !r.Brings("MESSAGE_ID") && r.LastTool == "" {
			<-r.Done
			reply = modelapi.Say("too late")
		}
		return reply
	}}).respond)
	claudetty.Use(k.Bed, k.api)
	k.Bridge(k.Root, "install").Exits(0)
	k.Bridge(k.Root, "config", "wakesPerHour", "100000").Exits(0)
	k.client, k.app = claudetty.StartFromShell(k.Bed, k.api, k.Dir("library")), k.shell("app")
	k.id = k.awaitState(k.name, "listening").ID

	random := rand.New(rand.NewPCG(*walkSeed, 0))
	var deck []move
	for k.step = 1; k.step <= *walkSteps; k.step++ {
		if len(deck) == 0 {
			deck = slices.Clone(moves)
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		next := deck[0]
		deck = deck[1:]
		t.Logf("step %d: %s", k.step, next.name)
		if next.inTerminal && k.inBackground {
			k.leaveBackground()
			k.awaitState(k.name, "listening")
		}
		next.do(k)
		words := fmt.Sprintf("question %d?", k.step)
		equal(t, "who answers", k.app.answers(k.name, words, "I know nothing."), k.id)
		k.awaitState(k.name, "listening")
		equal(t, "times that the question was shown", count(k.api, "\n"+words+"\n`"), 1)
		k.client.ClearInput()
	}
}
