package agents

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/agenttty"
	"session-bridge/internal/testbed/modelapi"
)

type args = testbed.Args

var (
	contains   = testbed.Contains
	lacks      = testbed.Lacks
	eventually = testbed.Eventually
)

// world is a scratch machine, with a shell session named user.
type world struct {
	*testbed.Bed
	t     *testing.T
	shell string
}

func newWorld(t *testing.T) *world {
	w := &world{Bed: testbed.New(t), t: t}
	w.Setenv("BRIDGE_LOG", w.Root+"/trace")
	t.Cleanup(func() {
		if lines, _ := os.ReadFile(w.Root + "/trace"); t.Failed() {
			t.Logf("the end of the trace:\n%s", lines[max(0, len(lines)-2000):])
		}
	})
	w.shell = w.Dir("user")
	w.run("start").Exits(0)
	return w
}

func (w *world) run(words ...string) testbed.Result {
	w.t.Helper()
	return w.Bridge(w.shell, words...)
}

type session struct {
	SessionID, Name, Agent, State, Reason, Pane    string
	Doing, WaitingFor, LastPrompt, LastWords, Need string
	Started, NeedsUser                             bool
	Files, Commands                                []string
}

func (w *world) peers() (all []session) {
	w.t.Helper()
	w.Run(w.Command(w.shell, testbed.PlainBinary(w.t), "peers", "--all", "--json")).Exits(0).JSON(&all)
	return all
}

// await waits until the session of that name is as wanted. One that is not listed is the zero session.
func (w *world) await(name, what string, wanted func(session) bool) (found session) {
	w.t.Helper()
	defer func() {
		if w.t.Failed() && !wanted(found) {
			w.t.Logf("the sessions are %+v", w.peers())
		}
	}()
	eventually(w.t, name+" to be "+what, func() bool {
		all := append(w.peers(), session{})
		found = all[slices.IndexFunc(all, func(s session) bool { return s.Name == name || s.Name == "" })]
		return wanted(found)
	})
	return found
}

func (w *world) awaitState(name string, states ...string) session {
	w.t.Helper()
	return w.await(name, strings.Join(states, " or "), func(s session) bool { return slices.Contains(states, s.State) })
}

// outcome is the JSON of an ask.
type outcome struct {
	Content, MessageID string
	Error              struct{ Code, Message string }
}

func (w *world) ask(name, text string, flags ...string) (result outcome) {
	w.t.Helper()
	w.run(append([]string{"ask", "--json", "--to", name, "--timeout", "50s", text}, flags...)...).JSON(&result)
	return result
}

// step is what a model does with one request.
type step func(modelapi.Request) modelapi.Reply

func does(reply modelapi.Reply) step { return func(modelapi.Request) modelapi.Reply { return reply } }

// hangs is a model that thinks until its user interrupts it.
func hangs(r modelapi.Request) modelapi.Reply {
	<-r.Done
	return modelapi.Say("Too late.")
}

// model takes the steps that a test has planned. With none left it answers new questions, and then ends its turn.
type model struct {
	*agenttty.Agent
	api *modelapi.Server

	mu       sync.Mutex
	steps    []step
	answered map[string]bool
}

var question = regexp.MustCompile("MESSAGE_ID=(\\S+)\n(?:[A-Z].*\n)*\\S+ asks .*\n`+\n(.*)")

func (w *world) use(agent *agenttty.Agent, folders ...string) *model {
	m := &model{Agent: agent, answered: map[string]bool{}}
	m.api = modelapi.Start(w.t, func(r modelapi.Request) modelapi.Reply { return m.next(r)(r) })
	agent.Use(w.Bed, m.api, folders...)
	w.t.Cleanup(func() {
		if requests := m.api.Requests(); w.t.Failed() {
			for _, r := range requests[max(0, len(requests)-2):] {
				w.t.Logf("%s got %s", agent.Name, r)
			}
		}
	})
	return m
}

func (m *model) next(r modelapi.Request) (next step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.steps) > 0 {
		next, m.steps = m.steps[0], m.steps[1:]
		return next
	}
	for _, asked := range question.FindAllStringSubmatch(r.Text, -1) {
		if !m.answered[asked[1]] {
			m.answered[asked[1]] = true
			return does(m.Bridge("mesh_reply", args{"id": asked[1], "text": m.Name + " on: " + asked[2]}))
		}
	}
	return does(modelapi.Say("Finished."))
}

func (m *model) plan(steps ...step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = steps
}

func (m *model) last() modelapi.Request {
	requests := m.api.Requests()
	return requests[len(requests)-1]
}

// peer is a client, with the name of its session.
type peer struct {
	*agenttty.Client
	*model
	w       *world
	name    string
	prompts int
}

func (w *world) start(m *model, folder, name string, arguments ...string) *peer {
	w.t.Helper()
	return &peer{Client: m.Start(w.Bed, folder, arguments...), model: m, w: w, name: name}
}

// prompt types a prompt, for which the model takes the steps, and returns its text once the model has it.
func (p *peer) prompt(steps ...step) string {
	p.w.t.Helper()
	p.prompts++
	words, before := fmt.Sprintf("Task %d of %d.", p.prompts, p.PID), len(p.api.Requests())
	p.plan(steps...)
	p.Submit(words, func() bool { return len(p.api.Requests()) > before })
	return words
}

// turn is prompt up to the turn's end. It returns the last request, which has all that the model was told.
func (p *peer) turn(steps ...step) modelapi.Request {
	p.w.t.Helper()
	words := p.prompt(steps...)
	p.w.await(p.name, "done with "+words, func(s session) bool { return s.LastPrompt == words && s.NeedsUser && s.Need != "dialog" })
	return p.last()
}

func (p *peer) awaitRest() session {
	p.w.t.Helper()
	return p.w.awaitState(p.name, "listening", "idle")
}
