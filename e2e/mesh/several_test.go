package mesh

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

type poll struct {
	Answers []struct {
		SessionID, Name, MessageID string
		Content                    *string
		Error                      *struct{ Code string }
	}
	Incoming *message
}

// summary is each peer's name with its answer or its error's code.
func (p poll) summary() string {
	var parts []string
	for _, answer := range p.Answers {
		if answer.Error != nil {
			parts = append(parts, answer.Name+"!"+answer.Error.Code)
		} else {
			parts = append(parts, answer.Name+"="+strings.TrimSpace(*answer.Content))
		}
	}
	return strings.Join(parts, " ")
}

func TestAskingSeveralGivesEachAnswerOrReason(t *testing.T) {
	w := newWorld(t)
	app, slow, gone := w.shell("app"), w.shell("slow"), w.shell("gone")
	for name, script := range map[string]string{"one": "echo 1", "two": "printf 'slow:\\n2'", "broken": "exit 9"} {
		w.shell(name).start("listen", "--exec", script)
	}
	w.startedClient("away").Kill()
	gone.run("stop").Exits(0)

	contains(t, app.run("ask", "--to", "one", "--to", "nobody", "why?").Exits(1).Stderr, "no session nobody", "Nothing was sent")
	contains(t, app.run("ask", "--to", "one", "--to", "app", "why?").Exits(1).Stderr, "this session itself")
	app.run("ask", "--to", "one", "--all", "why?").Exits(2)
	contains(t, app.run("ask", "--all", "why?").Exits(1).Stderr, "no peer is connected")
	equal(t, "messages sent", len(decode[[]message](app.run("log", "--json"))), 0)

	equal(t, "the page", app.run("ask", "--to", "two", "--to", "one", "--to", "ONE", "why?").Exits(0).Stdout, "two:\n  slow:\n  2\none:\n  1\n")

	asking := app.start("ask", "--json", "--timeout", "0", "--to", "slow", "--to", "gone", "--to", "one", "--to", "away", "--to", "broken", "why?")
	question := slow.listen()
	eventually(t, "the quick peers' replies", func() bool { return w.peer("app").Pending == 2 })
	slow.run("ask", "--to", "app", "--timeout", "1ms", "Which why?").Exits(3)
	got := decode[poll](asking.Wait().Exits(5))
	equal(t, "the answers", got.summary(), "slow!interrupted gone!peer_away one=1 away!peer_away broken!peer_failed")
	equal(t, "the incoming question", got.Incoming.Content, "Which why?")

	slow.run("reply", question.ID, "late").Exits(0)
	equal(t, "the late answer", app.run("wait", got.Answers[0].MessageID).Exits(0).Stdout, "late")
	app.hearsNothing()
	equal(t, "after a timeout", decode[poll](app.run("ask", "--json", "--timeout", "1ms", "--to", "slow", "--to", "gone", "x").Exits(3)).summary(), "slow!timeout gone!peer_away")
}

func TestAskingAllMeansTheConnectedElseTheRepository(t *testing.T) {
	w := newWorld(t)
	w.repository("app")
	for _, name := range []string{"app-a", "app-b", "other"} {
		if name != "other" {
			w.git(w.Dir("app"), "worktree", "add", "-q", w.Root+"/"+name)
		}
		w.shell(name).start("listen", "--exec", "echo "+name)
	}
	app := w.startedClient("app")
	contains(t, app.OK("mesh_ask", args{"all": true, "text": "who?"}), "app-a answers", "\napp-a\n", "\napp-b\n")
	app.Fails("mesh_ask", args{"peers": []string{}, "text": "who?"}, "invalid_argument")
	app.OK("mesh_connect", args{"peer": "other"})
	lacks(t, app.OK("mesh_ask", args{"all": true, "text": "who?"}), "app-a")

	w.shell("wordy").start("listen", "--exec", "seq 50000")
	answers := app.OK("mesh_ask", args{"peers": []string{"wordy", "other"}, "text": "who?"})
	contains(t, answers, "\n1\n2\n", "The text is cut", "\n50000\n", "\nother\n")
}

func TestAPeerWithBackgroundWorkIsStillWorking(t *testing.T) {
	w := newWorld(t)
	lib, app := w.startedClient("lib"), w.shell("app")
	id := app.post("lib", "Do the tests pass?")
	lib.hook("UserPromptSubmit", args{"prompt": "go"})
	working := args{"background_tasks": []args{{"command": "make test"}}}
	contains(t, lib.forModel("Stop", working), "background work first")
	equal(t, "a second reminder", lib.forModel("Stop", working), "")
	contains(t, app.run("wait", id, "--timeout", "1ms").Exits(3).Stderr, "waiting for its own background work")
	contains(t, app.run("watch", "lib", "--timeout", "1ms").Exits(3).Stderr, "background work goes on")

	lib.woken("make test has ended")
	lib.hook("Stop", nil)
	contains(t, app.run("wait", id).Exits(1).Stderr, "ended its turn without replying")
}

func TestQuietNotesAndThanksWakeNobody(t *testing.T) {
	w := newWorld(t)
	lib, app, agent := w.startedClient("lib"), w.shell("app"), w.startedClient("agent")
	question := app.post("lib", "why?")
	lib.OK("mesh_listen", nil)
	lib.OK("mesh_reply", args{"id": question, "text": "Because."})
	answer := app.listen()
	lib.hook("Stop", nil)
	waiter := lib.waiter()
	w.awaitState("lib", "listening")

	contains(t, app.run("send", "--quiet", "--to", "lib", "v2 is out").Exits(0).Stdout, "it is quiet")
	contains(t, app.run("reply", answer.ID, "Great, thanks!").Exits(0).Stdout, "it is quiet")
	contains(t, agent.OK("mesh_send", args{"peer": "lib", "text": "Thank you, lib."}), "it is quiet")
	equal(t, "the event of a peer with only quiet mail", decode[watched](app.run("watch", "lib", "--json").Exits(0)).Event, "finished")

	app.run("reply", answer.ID, "Thanks. Now revert it.").Exits(0)
	wake := waiter.Wait().Exits(2).Stderr
	contains(t, wake, "Now revert it")
	lacks(t, wake, "v2 is out", "Great", "Thank you")
	contains(t, lib.woken(wake), "v2 is out", "Great, thanks!", "Thank you")
}

func TestWithdrawing(t *testing.T) {
	w := newWorld(t)
	lib, app := w.startedClient("lib"), w.shell("app")
	withdraw := func(id string) string {
		return decode[struct{ Withdrawal string }](app.run("withdraw", id, "--json").Exits(0)).Withdrawal + " " + app.stateOf(id)
	}
	asking := app.start("ask", "--timeout", "0", "stale?")
	eventually(t, "the question", func() bool { return w.peer("lib").Pending == 1 })
	queued := decode[[]message](app.run("log", "--json"))[0].ID
	equal(t, "a queued question", withdraw(queued), "unseen withdrawn")
	equal(t, "the same again", withdraw(queued), "unseen withdrawn")
	contains(t, asking.Wait().Exits(1).Stderr, "has been withdrawn")
	lib.Fails("mesh_listen", args{"timeoutSeconds": 0.001}, "timeout")
	lacks(t, lib.OK("mesh_log", nil), "stale")

	open := app.post("lib", "Which port?")
	contains(t, lib.hook("UserPromptSubmit", args{"prompt": "go"}), open)
	lib.hook("PreToolUse", nil)
	app.awaitDelivery(open, "delivered")
	equal(t, "an open question", withdraw(open), "readerTold withdrawn")
	equal(t, "a reminder", lib.forModel("Stop", nil), "")
	contains(t, lib.forModel("UserPromptSubmit", args{"prompt": "go on"}), "no longer needs an answer", "Which port?")
	contains(t, lib.OK("mesh_reply", args{"id": open, "text": "8443"}), "it is quiet")
	equal(t, "its state after a reply", app.stateOf(open), "withdrawn")

	// A wake may be before the model already.
	lib.hook("Stop", nil)
	offered := app.send("lib", "news").ID
	lib.waiter().Wait().Exits(2)
	contains(t, app.run("withdraw", offered).Exits(1).Stderr, "lib may have it already")
	lib.Fails("mesh_withdraw", args{"id": offered}, "invalid_argument")
	app.run("withdraw", "msg-none").Exits(1)
}

func TestAnOlderPeersAnswerToAWithdrawnQuestionWakesNobody(t *testing.T) {
	w := newWorld(t)
	app, bash := w.startedClient("app"), w.bashPlugin("bash")
	app.Fails("mesh_ask", args{"peer": "bash", "text": "Which port?", "timeoutSeconds": 0.05}, "timeout")
	id := bash.mail("query")[0]["id"].(string)
	app.OK("mesh_withdraw", args{"id": id})
	bash.send(w.peer("app").ID, "response", "8443", id)
	equal(t, "whether the answer counts as work", w.Bridge(w.Root, "watch", "app").Exits(0).Stdout, "app has finished.\n")
	contains(t, app.forModel("UserPromptSubmit", args{"prompt": "go on"}), "8443")
}

func TestWithdrawingInARaceWithDelivery(t *testing.T) {
	w := newWorld(t)
	lib, app := w.shell("lib"), w.mcp("app")
	listener := lib.start("listen", "--follow", "--json")
	w.awaitState("lib", "listening")
	won, outcomes := map[string]bool{}, map[bool]int{}
	// The listener is stopped and resumed, so that it comes now before and now after the withdrawal.
	for round := 0; round < 60 || outcomes[true] == 0 || outcomes[false] == 0; round++ {
		equal(t, "whether each side wins within 1,000 rounds", round < 1000, true)
		if round%2 == 0 {
			must(t, listener.Cmd.Process.Signal(syscall.SIGSTOP))
		}
		_, id, _ := strings.Cut(app.OK("mesh_send", args{"peer": "lib", "text": "news"}), " as ")
		id, _, _ = strings.Cut(id, ";")
		withdrawing := app.Begin("mesh_withdraw", args{"id": id})
		must(t, listener.Cmd.Process.Signal(syscall.SIGCONT))
		result := withdrawing.Result()
		if result.IsError {
			contains(t, result.Text(), "too_late")
		}
		won[id] = !result.IsError
		outcomes[won[id]]++
	}
	app.OK("mesh_send", args{"peer": "lib", "text": "the last"})
	eventually(t, "the last message", func() bool { return strings.Contains(listener.Stdout.String(), "the last") })
	for id, withdrawn := range won {
		equal(t, fmt.Sprint("whether ", id, " was shown"), strings.Contains(listener.Stdout.String(), id), !withdrawn)
	}
	t.Logf("withdrawn %d, delivered %d", outcomes[true], outcomes[false])
}
