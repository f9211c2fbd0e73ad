package soak

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/testbed"
)

var soakTime = flag.Duration("soak.time", time.Minute, "how long the soak runs")

const (
	// phase is how long faults are on, and then off.
	phase = 7500 * time.Millisecond
	// memoryCap is each process's, in KiB.
	memoryCap = 256 << 10
	attached  = "the attachment, whole"
)

var messageIDs = regexp.MustCompile(`MESSAGE_ID=([\w-]+)`)

type message struct {
	ID, Type, State, Reason, ToName string
	Attachments                     []struct{ Path string }
}

type soak struct {
	*testbed.Bed
	binary    string
	running   sync.WaitGroup
	listeners []*listener
	// agents maps each name to the process that stands for its client.
	agents map[string]*testbed.Process
	faulty atomic.Bool

	mu sync.Mutex
	// acknowledged maps the id of each message to its sender.
	acknowledged map[string]string
	shown        map[string]bool
	faults       map[string]int
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (s *soak) command(binary, folder string, words ...string) *exec.Cmd {
	return s.Command(s.Root+"/"+folder, "sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d; exec "$0" "$@"`, memoryCap), binary}, words...)...)
}

func (s *soak) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *soak) noteShown(m message) {
	for _, file := range m.Attachments {
		if data, err := os.ReadFile(file.Path); string(data) != attached {
			s.T.Errorf("the attachment of %s is %q: %v", m.ID, data, err)
		}
	}
	s.locked(func() { s.shown[m.ID] = true })
}

// run may kill the command while faults are on. It returns what that has printed.
func (s *soak) run(cmd *exec.Cmd) (stdout string, succeeded bool) {
	var printed, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &printed, &stderr
	if err := cmd.Start(); err != nil {
		s.T.Error(err)
		return "", false
	}
	if s.faulty.Load() && rand.N(4) == 0 {
		defer time.AfterFunc(rand.N(60*time.Millisecond), func() { _ = cmd.Process.Kill() }).Stop()
	}
	err := cmd.Wait()
	if cmd.ProcessState.ExitCode() == -1 {
		s.locked(func() { s.faults["killed commands"]++ })
	} else if strings.Contains(stderr.String(), "goroutine ") {
		s.T.Errorf("%v has crashed: %s", cmd.Args[4:], &stderr)
	}
	return printed.String(), err == nil
}

// turn is an agent's prompt, edit and stop, as its hooks see them.
func (s *soak) turn(name string) {
	edit := testbed.Args{"file_path": "shared.txt"}
	for _, event := range []string{"UserPromptSubmit", "PostToolUse", "Stop"} {
		if event == "PostToolUse" {
			_ = os.WriteFile(s.Root+"/"+name+"/shared.txt", fmt.Appendln(nil, name, rand.N(3)), 0o600)
		}
		input, _ := json.Marshal(testbed.Args{"hook_event_name": event, "session_id": name, "cwd": s.Root + "/" + name, "tool_name": "Write", "tool_input": edit})
		cmd := s.command(s.binary, name, "hook")
		cmd.Env = s.Env("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ATTENDED=1", fmt.Sprint("CLAUDE_PID=", s.agents[name].Cmd.Process.Pid))
		cmd.Stdin = strings.NewReader(string(input))
		stdout, _ := s.run(cmd)
		for _, id := range messageIDs.FindAllStringSubmatch(stdout, -1) {
			s.noteShown(message{ID: id[1]})
		}
	}
}

// work is one sender's next step.
func (s *soak) work(sender string, n int) {
	// Each agent has one sender, so that its turns don't overlap.
	agent, reader := fmt.Sprint("agent-", sender, "-", rand.N(5)), s.listeners[4+rand.N(len(s.listeners)-4)].name
	var words []string
	switch choice := rand.N(20); {
	case choice < 3:
		s.turn(agent)
		return
	case choice < 4:
		s.run(s.command(s.binary, sender, "watch", agent, "--timeout", "100ms"))
		return
	case choice < 6:
		words = []string{"send", "--to", agent, "news"}
	case choice < 10:
		words = []string{"ask", "--to", s.listeners[rand.N(4)].name, "--timeout", "300ms", fmt.Sprint("question ", n)}
	case choice < 13:
		words = []string{"send", "--to", reader, "--attach", s.Root + "/attached", "a file"}
	case choice < 15:
		words = []string{"send", "--to", reader, strings.Repeat("more than a pipe holds ", 3000)}
	default:
		words = []string{"send", "--to", reader, "a note"}
	}
	stdout, _ := s.run(s.command(s.binary, sender, append(words, "--json")...))
	var result struct{ ID, InReplyTo, MessageID string }
	if json.Unmarshal([]byte(stdout), &result) == nil && result != (struct{ ID, InReplyTo, MessageID string }{}) {
		s.locked(func() { s.acknowledged[cmp.Or(result.InReplyTo, result.MessageID, result.ID)] = sender })
	}
}

// fault does one bad thing, and undoes it after a while.
func (s *soak) fault(ctx context.Context, undoing *sync.WaitGroup) {
	victim, kind := s.listeners[rand.N(len(s.listeners))], []string{"killed listeners", "suspended listeners", "full pipes"}[rand.N(3)]
	s.locked(func() { s.faults[kind]++ })
	undoing.Go(func() {
		switch kind {
		case "killed listeners":
			victim.signal(syscall.SIGKILL)
			return
		case "suspended listeners":
			victim.signal(syscall.SIGSTOP)
			defer victim.signal(syscall.SIGCONT)
		default:
			victim.reading.Lock()
			defer victim.reading.Unlock()
		}
		pause(ctx, rand.N(phase))
	})
}

func (s *soak) fillTheDisk(ctx context.Context) {
	filler, err := os.Create(testbed.SmallDisk + "/filler")
	testbed.Must(s.T, err)
	for size := 1 << 20; size > 0; size /= 2 {
		for block := make([]byte, size); err == nil; {
			_, err = filler.Write(block)
		}
		err = nil
	}
	s.locked(func() { s.faults["full disks"]++ })
	pause(ctx, time.Second)
	// A child that is being forked just now has the file open too, so removing it would not free the room at once.
	testbed.Must(s.T, errors.Join(filler.Truncate(0), filler.Close(), os.Remove(filler.Name())))
}

func newSoak(ctx context.Context, t *testing.T) *soak {
	s := &soak{
		Bed: testbed.New(t), binary: testbed.PlainBinary(t), agents: map[string]*testbed.Process{},
		acknowledged: map[string]string{}, shown: map[string]bool{}, faults: map[string]int{},
	}
	s.Setenv("BRIDGE_DIR", testbed.SmallDisk+"/state")
	s.Write("attached", attached)
	s.Write("repository/shared.txt", "first\n")
	s.Run(s.Command(s.Dir("repository"), "sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm first")).Exits(0)
	for _, name := range []string{"asker", "answerer"} {
		s.Dir(name)
	}
	for i := range 30 {
		name, binary, flags := fmt.Sprint("listener-", i), s.binary, []string{"--follow"}
		if i < 4 {
			flags = []string{"--exec", "cat"}
		}
		if s.Dir(name); i == 0 || i == 4 {
			binary = testbed.Program(t, "bridge-1.0.0")
		}
		s.listeners = append(s.listeners, s.listener(ctx, name, binary, flags...))
	}
	for _, sender := range senders {
		s.Dir(sender)
		s.Run(s.command(s.binary, sender, "start")).Exits(0)
		for i := range 5 {
			name := fmt.Sprint("agent-", sender, "-", i)
			s.Run(s.Command(s.Dir("repository"), "git", "worktree", "add", "-q", s.Root+"/"+name)).Exits(0)
			s.agents[name] = s.Start(s.Command(s.Root, "sleep", "infinity"))
			s.turn(name)
		}
	}
	return s
}

var senders = []string{"a", "b", "c"}

func TestFiftySessionsLoseNothingAmidFaults(t *testing.T) {
	testbed.Slow(t)
	if !testbed.Isolated(t, fmt.Sprint("-soak.time=", *soakTime), "-test.timeout=0") {
		return
	}
	ctx, end := context.WithCancel(t.Context())
	s := newSoak(ctx, t)
	defer s.running.Wait()
	defer end()
	roundTrip := s.pair(ctx)

	working, stopWork := context.WithTimeout(ctx, *soakTime)
	defer stopWork()
	var workers sync.WaitGroup
	for _, sender := range senders {
		workers.Go(func() {
			for n := 0; working.Err() == nil; n++ {
				s.work(sender, n)
				pause(working, 100*time.Millisecond)
			}
		})
	}
	trips := map[bool][]time.Duration{}
	for working.Err() == nil {
		var undoing sync.WaitGroup
		faulty := s.faulty.Load()
		thisPhase, endPhase := context.WithTimeout(working, phase)
		for ; thisPhase.Err() == nil; pause(thisPhase, 100*time.Millisecond) {
			if faulty {
				s.fault(thisPhase, &undoing)
			}
			began := time.Now()
			if failure := roundTrip(); failure != "" {
				t.Errorf("at %s a round trip of the healthy pair has failed: %s", began.Format(time.TimeOnly), failure)
			}
			trips[faulty] = append(trips[faulty], time.Since(began))
		}
		endPhase()
		if undoing.Wait(); faulty {
			s.fillTheDisk(ctx)
		}
		s.faulty.Store(!faulty)
	}
	workers.Wait()
	s.faulty.Store(false)
	s.checkTheEnd(t)

	median := func(faulty bool) time.Duration {
		return slices.Sorted(slices.Values(trips[faulty]))[len(trips[faulty])/2]
	}
	t.Logf("%d messages acknowledged; faults: %v", len(s.acknowledged), s.faults)
	t.Logf("the healthy pair's round trip: %v with faults, %v without, %.2f ×", median(true), median(false), float64(median(true))/float64(median(false)))
}

// checkTheEnd waits until all mail has been dealt with, and holds every state against what the readers have seen.
func (s *soak) checkTheEnd(t *testing.T) {
	states := map[string]message{}
	var unsettled []string
	defer func() {
		if t.Failed() {
			t.Log("not settled:", unsettled)
		}
	}()
	testbed.Eventually(t, "all mail to be dealt with", func() bool {
		var sessions []struct {
			Name, State string
			Pending     int
		}
		s.Run(s.command(s.binary, "", "peers", "--all", "--json")).Exits(0).JSON(&sessions)
		unsettled = nil
		for _, session := range sessions {
			if s.agents[session.Name] != nil && (session.Pending > 0 || session.State != "idle") {
				s.turn(session.Name)
				unsettled = append(unsettled, session.Name)
			} else if strings.HasPrefix(session.Name, "listener") && (session.Pending > 0 || session.State != "listening") {
				unsettled = append(unsettled, session.Name)
			}
		}
		if len(sessions) != 50 {
			t.Fatalf("%d sessions are left", len(sessions))
		} else if unsettled != nil {
			return false
		}
		for _, sender := range senders {
			var log []message
			s.Run(s.Command(s.Root+"/"+sender, s.binary, "log", "--json")).Exits(0).JSON(&log)
			for _, m := range log {
				states[m.ID] = m
			}
		}
		s.locked(func() {
			for id := range s.acknowledged {
				m := states[id]
				cameBack := m.State == "undeliverable" && m.Reason == "reader_died"
				// If release 1.0.0 can't reply on a full disk, it leaves the question open.
				leftOpen := m.State == "delivered" && m.ToName == "listener-0"
				if !cameBack && !leftOpen && m.State != "answered" && (m.Type != "note" || m.State != "delivered" || !s.shown[id]) {
					unsettled = append(unsettled, fmt.Sprint(id, m, s.shown[id]))
				}
			}
		})
		return unsettled == nil
	})
}
