package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/agenttty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/testbed/nvimbed"
)

func TestClaudeCodeConforms(t *testing.T) { conform(t, agenttty.Claude, "Claude Code") }
func TestCodexConforms(t *testing.T)      { conform(t, agenttty.Codex, "Codex CLI") }
func TestOpenCodeConforms(t *testing.T)   { conform(t, agenttty.OpenCode, "OpenCode") }
func TestGeminiConforms(t *testing.T)     { conform(t, agenttty.Gemini, "Gemini CLI") }

// suite is one client, which all of the abilities use in turn.
type suite struct {
	*peer
	t      *testing.T
	folder string
	wakes  bool
}

// abilities are the rows of the table in docs/clients.md. Each finds out whether the agent has it, or fails the test.
var abilities = []struct {
	row string
	try func(*suite) bool
}{
	{"Is listed before its first prompt", (*suite).isListed},
	{"Is woken when idle", (*suite).isWoken},
	{"Gets mail with a prompt", (*suite).getsMailWithAPrompt},
	{"Gets mail after a tool", (*suite).getsMailAfterATool},
	{"Gets mail at the end of a turn", (*suite).getsMailAtTheEnd},
	{"Is reminded of an unanswered question", (*suite).isReminded},
	{"Asks without an approval", (*suite).asks},
	{"Is woken by a late answer", (*suite).getsALateAnswer},
	{"Asks you before a tool that changes something", (*suite).asksItsUser},
	{"Shows its activity, and that it needs you", (*suite).showsActivity},
	{"Shows a turn that you interrupt", (*suite).showsAnInterruption},
	{"Shows a turn that fails", (*suite).showsAFailure},
	{"Can't overwrite unsaved changes", (*suite).guardsUnsaved},
	{"Serves its editor to peers", (*suite).servesCalls},
	{"Is told when its edit overlaps a peer's", (*suite).hearsOfOverlap},
	{"Asks you before git takes a peer's work", (*suite).guardsAPeersWork},
	{"Can be watched", (*suite).canBeWatched},
	{"Is woken by what it watches", (*suite).watches},
	{"Asks you before it trusts a peer", (*suite).trusts},
	{"Keeps its name in a new conversation", (*suite).keepsItsName},
	{"Gets its mail when resumed", (*suite).resumes},
	{"Can't grant trust by itself, even if it may run every tool", (*suite).needsAPerson},
	{"Can be spawned with a task", (*suite).canBeSpawned},
}

func conform(t *testing.T, client *agenttty.Agent, column string) {
	if !testbed.Isolated(t) {
		return
	}
	w := newWorld(t)
	folder := w.Dir("library")
	for _, words := range [][]string{{"init"}, {"-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Begin"}} {
		w.Run(w.Command(folder, testbed.Program(t, "git"), words...)).Exits(0)
	}
	m := w.use(client, folder)
	w.run("install", "--agent", client.Name).Exits(0)
	s := &suite{peer: w.start(m, folder, "library"), t: t, folder: folder}
	found := map[string]bool{}
	for _, ability := range abilities {
		began := time.Now()
		found[ability.row] = ability.try(s)
		t.Logf("%s: %v (%.1f s)", ability.row, found[ability.row], time.Since(began).Seconds())
	}
	checkTable(t, column, found)
}

// checkTable holds the agent's column in the manual to what was found. A cell begins with yes or no.
func checkTable(t *testing.T, column string, found map[string]bool) {
	manual, err := os.ReadFile(filepath.Join(testbed.Checkout(), "docs", "clients.md"))
	testbed.Must(t, err)
	_, table, _ := strings.Cut(string(manual), "## Who can do what\n\n")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := strings.Split(table, "\n")
	index := slices.Index(strings.Split(strings.TrimSuffix(rows[0], " |"), " | "), column)
	if index < 0 || len(rows)-2 != len(found) {
		t.Fatalf("the table must have a column %s, and %d rows:\n%s", column, len(found), table)
	}
	for _, row := range rows[2:] {
		cells := strings.Split(strings.Trim(row, "| "), " | ")
		if able, tried := found[cells[0]]; !tried || able != strings.HasPrefix(cells[index], "yes") {
			t.Errorf("the manual says %q of %q; tried: %v, able: %v", cells[index], cells[0], tried, able)
		}
	}
}

func (s *suite) isListed() bool {
	listed := s.w.await(s.name, "at rest in its pane", func(found session) bool {
		return found.Pane != "" && (found.State == "listening" || strings.Contains(found.Reason, "can't be woken"))
	})
	return listed.Agent == s.Name && !listed.Started && len(s.api.Requests()) == 0
}

func (s *suite) isWoken() bool {
	s.Draft("half a thought")
	result := s.w.ask(s.name, "Which version?")
	if s.wakes = result.Content == s.Name+" on: Which version?"; s.wakes {
		s.awaitRest()
		s.WaitFor("question from user")
	} else {
		contains(s.t, result.Error.Code+": "+result.Error.Message, "peer_asleep", "can't be woken")
	}
	s.WaitFor("half a thought")
	s.PressUntil("C-u", "an empty input line", func(screen string) bool { return !strings.Contains(screen, "half a thought") })
	told := s.turn()
	if !s.wakes {
		contains(s.t, s.w.run("wait", result.MessageID).Exits(0).Stdout, "on: Which version?")
	}
	if count := strings.Count(told.Text, app.Instructions); count != 1 {
		s.t.Errorf("the model has the instructions %d times", count)
	}
	s.notAsTheUser(told, "Which version?")
	return s.wakes
}

// notAsTheUser fails unless a peer's words are outside the user's role, or else within the client's tags for a hook's text.
func (s *suite) notAsTheUser(r modelapi.Request, words string) {
	s.t.Helper()
	contains(s.t, r.Text, words)
	if before, _, found := strings.Cut(r.UserText, words); found {
		opened := max(strings.LastIndex(before, "<hook_"), strings.LastIndex(before, "<system-reminder>"))
		if opened <= max(strings.LastIndex(before, "</hook_"), strings.LastIndex(before, "</system-reminder>")) {
			s.t.Errorf("%q has come as the user's own words, after:\n%s", words, before[max(0, len(before)-500):])
		}
	}
}

func (s *suite) getsMailWithAPrompt() bool {
	s.w.run("send", "--quiet", "--to", s.name, "The build is green.").Exits(0)
	told := s.turn()
	s.notAsTheUser(told, "The build is green.")
	return told.Brings("The build is green.")
}

// meanwhile runs a command of the user's shell session while the model thinks.
func (s *suite) meanwhile(reply modelapi.Reply, words ...string) step {
	return func(modelapi.Request) modelapi.Reply {
		cmd := s.w.Command(s.w.shell, testbed.Binary(s.t), words...)
		_ = cmd.Run() // The test sees whether its mail arrives.
		return reply
	}
}

func (s *suite) getsMailAfterATool() bool {
	const note = "The port has changed."
	// A wake can reach a busy client just after a tool has ended, so the model works on until it has the note.
	var broughtByATool atomic.Bool
	worksOn := func(r modelapi.Request) modelapi.Reply {
		if r.Brings(note) {
			broughtByATool.Store(true)
			s.plan()
			return modelapi.Say("Finished.")
		}
		return s.Bridge("mesh_peers", args{})
	}
	steps := slices.Repeat([]step{worksOn}, 10)
	steps[0] = s.meanwhile(s.Bridge("mesh_peers", args{}), "send", "--to", s.name, note)
	s.notAsTheUser(s.turn(steps...), note)
	return broughtByATool.Load()
}

func (s *suite) getsMailAtTheEnd() bool {
	s.prompt(s.meanwhile(modelapi.Say("That is all."), "ask", "--timeout", "1ms", "--to", s.name, "One more thing?"))
	s.notAsTheUser(s.api.WaitForText("One more thing?"), "One more thing?")
	answer := s.w.run("listen", "--timeout", "50s").Exits(0).Stdout
	s.awaitRest()
	return strings.Contains(answer, s.Name+" on: One more thing?")
}

func (s *suite) isReminded() bool {
	s.prompt(s.meanwhile(s.Bridge("mesh_peers", args{}), "ask", "--timeout", "1ms", "--to", s.name, "Is it tested?"), does(modelapi.Say("Ignoring that.")))
	s.notAsTheUser(s.api.WaitForText("still waiting for your answer"), `in a peer's words: "Is it tested?"`)
	answer := s.w.run("listen", "--timeout", "50s").Exits(0).Stdout
	s.awaitRest()
	return strings.Contains(answer, s.Name+" on: Is it tested?")
}

// heard waits for a question to the user's shell session, and returns its id.
func (s *suite) heard() string {
	var asked struct{ ID string }
	s.w.run("listen", "--json", "--timeout", "50s").Exits(0).JSON(&asked)
	return asked.ID
}

func (s *suite) asks() bool {
	s.prompt(does(s.Bridge("mesh_ask", args{"peer": "user", "text": "Which port?"})))
	s.w.run("reply", s.heard(), "Port 7411.").Exits(0)
	s.api.WaitForText("Port 7411.")
	s.awaitRest()
	// An answer that came again would be in the next turn at the latest.
	return strings.Count(s.turn().Text, "Port 7411.") == 1
}

func (s *suite) getsALateAnswer() bool {
	contains(s.t, s.turn(does(s.Bridge("mesh_ask", args{"peer": "user", "text": "Which host?", "timeoutSeconds": 0.1}))).ResultText(), "The question stands")
	s.w.run("reply", s.heard(), "The spare one.").Exits(0)
	if !s.wakes {
		contains(s.t, s.turn().Text, "The spare one.")
		return false
	}
	s.api.WaitForText("The spare one.")
	s.awaitRest()
	return true
}

func (s *suite) asksItsUser() bool {
	s.prompt(does(s.Bridge("mesh_share", args{"groups": []string{}})))
	s.WaitFor(s.Dialog)
	blocked := s.w.awaitState(s.name, "blocked")
	s.refuse()
	return blocked.NeedsUser && strings.Contains(blocked.WaitingFor, "mesh_share")
}

func (s *suite) refuse() {
	s.WaitFor(s.Dialog)
	s.PressUntil("Escape", "the dialog to close", func(screen string) bool { return !strings.Contains(screen, s.Dialog) })
	s.awaitRest()
}

func (s *suite) showsActivity() bool {
	file, seen := filepath.Join(s.folder, "notes.txt"), make(chan struct{})
	words := s.prompt(does(s.Write(file, "first\n")), does(s.Shell("pwd")), func(modelapi.Request) modelapi.Reply {
		<-seen
		return modelapi.Say("Shall I go on?")
	})
	s.w.await(s.name, "busy after its command", func(found session) bool {
		return found.State == "busy" && found.LastPrompt == words && strings.HasPrefix(found.Doing, "thinking, after") && strings.HasSuffix(found.Doing, ": pwd")
	})
	close(seen)
	s.w.await(s.name, "asking its user", func(found session) bool { return found.Need == "question" && found.LastWords == "Shall I go on?" })
	var detail session
	s.w.run("peers", s.name, "--json").Exits(0).JSON(&detail)
	return slices.Equal(detail.Files, []string{file}) && slices.Equal(detail.Commands, []string{"pwd"})
}

func (s *suite) showsAnInterruption() bool {
	stopped := make(chan struct{})
	s.prompt(does(s.Bridge("mesh_peers", args{})), func(r modelapi.Request) modelapi.Reply {
		defer close(stopped)
		return hangs(r)
	})
	s.w.await(s.name, "thinking", func(found session) bool { return found.Doing == "thinking, after mesh_peers" })
	eventually(s.t, "the model to be asked", func() bool { return len(s.last().Results) > 0 })
	s.PressUntil("Escape", "the interruption", func(string) bool {
		select {
		case <-stopped:
			return true
		default:
			return false
		}
	})
	rested := s.awaitRest()
	if s.wakes {
		contains(s.t, s.w.ask(s.name, "Still there?").Content, "on: Still there?")
		s.awaitRest()
	}
	return !rested.NeedsUser
}

func (s *suite) showsAFailure() bool {
	// A client may try again.
	words := s.prompt(slices.Repeat([]step{does(modelapi.Fail(400, "The scripted model refuses."))}, 10)...)
	return s.w.await(s.name, "failed", func(found session) bool { return found.LastPrompt == words && found.Need == "failed" }).NeedsUser
}

func (s *suite) guardsUnsaved() bool {
	file := filepath.Join(s.folder, "notes.txt")
	nvimbed.Start(s.w.Bed, s.folder, "").Lua(s.t, `vim.cmd.edit(args[1]); vim.api.nvim_buf_set_lines(0, 0, -1, true, {"not saved yet"})`, file)
	contains(s.t, s.turn(does(s.Write(file, "second\n"))).ResultText(), "has unsaved changes")
	onDisk, err := os.ReadFile(file)
	return err == nil && string(onDisk) == "first\n"
}

func (s *suite) servesCalls() bool {
	before := len(s.api.Requests())
	read := s.w.run("call", "editor_read", `{"peer":"library","file":"notes.txt"}`).Exits(0)
	return strings.Contains(read.Stdout, "not saved yet") && len(s.api.Requests()) == before
}

func (s *suite) canBeWatched() bool {
	watched := make(chan struct{})
	s.prompt(func(modelapi.Request) modelapi.Reply {
		<-watched
		return modelapi.Say("The work is done.")
	})
	watch := s.w.StartBridge(s.w.shell, "watch", s.name, "--json")
	s.w.awaitState(s.name, "busy")
	close(watched)
	var news struct{ Event, LastWords string }
	watch.Wait().Exits(0).JSON(&news)
	return news.Event == "finished" && news.LastWords == "The work is done."
}

// workerHook plays one event of a second Claude Code in the same checkout, whose process is this one.
func (s *suite) workerHook(event string, fields args) {
	fields["hook_event_name"], fields["session_id"], fields["cwd"] = event, "w", s.folder
	input, _ := json.Marshal(fields)
	cmd := s.w.Command(s.folder, testbed.Binary(s.t), "hook")
	cmd.Env, cmd.Stdin = s.w.Env("CLAUDE_CODE_SESSION_ATTENDED=1"), bytes.NewReader(input)
	s.w.Run(cmd).Exits(0)
}

func (s *suite) hearsOfOverlap() bool {
	s.workerHook("SessionStart", args{"source": "startup", "session_title": "worker"})
	s.workerHook("UserPromptSubmit", args{})
	write := args{"tool_name": "Write", "tool_use_id": "1", "tool_input": args{"file_path": s.folder + "/prices.txt"}}
	s.workerHook("PreToolUse", write)
	file := s.w.Write(s.folder+"/prices.txt", "tea 2\n")
	s.workerHook("PostToolUse", write)
	steps := []step{does(s.Write(file, "tea 2\ncoffee 3\n"))}
	if s.Read != nil {
		steps = slices.Insert(steps, 0, does(s.Read(file)))
	}
	return s.turn(steps...).Brings("the session worker works in this same checkout")
}

func (s *suite) guardsAPeersWork() bool {
	clean := does(s.Shell("git clean -f prices.txt"))
	kept := func() bool { return statedir.Exists(s.folder + "/prices.txt") }
	if agent.Named(s.Name).Limits().HooksCannotAsk {
		contains(s.t, s.turn(clean).ResultText(), "the session worker", "Ask your user")
		wasKept := kept()
		s.turn(clean)
		return wasKept && !kept()
	}
	s.prompt(clean)
	s.WaitFor("uncommitted work of the session worker")
	s.w.awaitState(s.name, "blocked")
	s.refuse()
	return kept()
}

func (s *suite) watches() bool {
	defer s.workerHook("SessionEnd", args{})
	s.prompt(does(s.Bridge("mesh_watch", args{"peer": "worker"})))
	if s.wakes {
		s.api.WaitForText("You will be woken once")
		s.awaitRest()
	} else {
		s.w.await(s.name, "watching", func(found session) bool { return found.Doing == "mesh_watch: worker" })
	}
	s.workerHook("Stop", args{})
	news := s.api.WaitForText("worker has finished")
	s.awaitRest()
	return news.LastTool == ""
}

func (s *suite) trusts() bool {
	if s.TrustDialog == "" {
		contains(s.t, s.turn(does(s.Bridge("mesh_trust", args{"peer": "user"}))).ResultText(), "only a person can approve", "bridge trust")
		return false
	}
	s.prompt(does(s.Bridge("mesh_trust", args{"peer": "user"})))
	s.WaitFor(s.TrustDialog)
	s.w.awaitState(s.name, "blocked")
	if s.Name == "claude" {
		s.w.AwaitDialogRecord("mesh_trust", args{"peer": "user"})
	}
	s.PressUntil("Enter", "the dialog to close", func(screen string) bool { return !strings.Contains(screen, s.TrustDialog) })
	granted := s.api.WaitForText("now takes work from user")
	s.awaitRest()
	return granted.LastTool != ""
}

// needsAPerson runs in the resumed client, which approves its own tools. A command in its shell acts as its session.
func (s *suite) needsAPerson() bool {
	s.w.Bridge(s.w.Dir("stranger"), "start").Exits(0)
	inShell := does(s.Shell(fmt.Sprintf("%[1]s id; %[1]s trust stranger", testbed.Binary(s.t))))
	contains(s.t, s.turn(inShell).ResultText(), s.awaitRest().SessionID, "only a person grants trust")
	s.prompt(does(s.Bridge("mesh_trust", args{"peer": "stranger"})))
	var refused bool
	s.WaitUntil("a dialog or a result", func(screen string) bool {
		refused = len(s.last().Results) > 0
		return refused || (s.Name == "claude" && strings.Contains(screen, s.Dialog))
	})
	if refused {
		contains(s.t, s.last().ResultText(), "denied")
		s.awaitRest()
	} else {
		s.refuse()
	}
	var status struct{ Trusts []session }
	s.w.run("status", "--json", "--session", s.name).Exits(0).JSON(&status)
	return !slices.ContainsFunc(status.Trusts, func(trusted session) bool { return trusted.Name == "stranger" })
}

func (s *suite) canBeSpawned() bool {
	s.Quit()
	s.plan()
	var worker session
	s.w.run("spawn", "--json", "--agent", s.Name, "--name", "helper", "--dir", s.folder, "Tidy the imports.").Exits(0).JSON(&worker)
	tmux := func(words ...string) string {
		return s.w.Run(s.w.Command("/", testbed.Program(s.t, "tmux"), words...)).Stdout
	}
	defer tmux("kill-server")
	s.notAsTheUser(s.api.WaitForText("Tidy the imports."), "Tidy the imports.")
	var news struct{ Event string }
	s.w.run("watch", "helper", "--json", "--timeout", "50s").Exits(0).JSON(&news)
	if _, inBackground := agent.Named(s.Name).(agent.BackgroundLauncher); !inBackground {
		eventually(s.t, "its user to see the turn", func() bool { return strings.Contains(tmux("capture-pane", "-p", "-t", worker.Pane), "Finished.") })
	}
	return worker.Agent == s.Name && news.Event == "finished"
}

func (s *suite) keepsItsName() bool {
	before := s.awaitRest()
	s.Submit(s.New, func() bool { return !strings.Contains(s.Screen(), "Task ") })
	lacks(s.t, s.turn().Text, "Which version?")
	if s.wakes {
		contains(s.t, s.w.ask(s.name, "Who are you now?").Content, "on: Who are you now?")
		lacks(s.t, s.last().Text, "Which version?")
	}
	twin := slices.ContainsFunc(s.w.peers(), func(other session) bool { return other.Name == "library-2" })
	return s.awaitRest().SessionID == before.SessionID && !twin
}

func (s *suite) resumes() bool {
	before, turns := s.awaitRest(), len(s.api.Requests())
	s.Quit()
	s.w.awaitState(s.name, "away")
	kept := s.w.ask(s.name, "Are you back?")
	if kept.Error.Code != "peer_away" || len(s.api.Requests()) != turns {
		s.t.Fatalf("a question to a client that has quit gave %+v, and %d requests", kept, len(s.api.Requests())-turns)
	}
	s.plan()
	s.Agent = s.Unasking()
	s.peer = s.w.start(s.model, s.folder, s.name, s.Resume...)
	if s.w.await(s.name, "back", func(found session) bool { return found.State != "away" }); !s.wakes {
		s.turn()
	}
	contains(s.t, s.w.run("wait", kept.MessageID).Exits(0).Stdout, "on: Are you back?")
	contains(s.t, s.last().Text, "Task ")
	return s.awaitRest().SessionID == before.SessionID
}
