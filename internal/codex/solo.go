package codex

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// This file follows a client that runs with --no-daemon. Nothing can be asked of that, but it holds a lock file for
// each of its threads, and records their turns in rollout files.

const lockFolder = "thread-writer-locks"

// solo is what is known of such a client.
type solo struct {
	process proc.ID
	home    string
	report  func(*agent.Event)

	// seen has the threads that it has had open, and current is the last of those that its user opened.
	seen    []string
	current string
	// looked is the time of the lock folder at the last look, and recorded that of the rollout.
	looked, recorded time.Time
	rollout          string
	inTurn           bool
}

func followSolo(ctx context.Context, process proc.ID, home string, report func(*agent.Event)) {
	s := &solo{process: process, home: home, report: report}
	tick := time.NewTicker(time.Second / 2)
	defer tick.Stop()
	for {
		s.readTurn()
		// A thread that opens during a turn is a subagent's.
		if changed := statedir.ModTime(filepath.Join(home, lockFolder)); !changed.Equal(s.looked) {
			s.looked = changed
			s.findThreads()
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

func (s *solo) findThreads() {
	var held []string
	for _, path := range proc.OpenFiles(s.process.PID) {
		if id, isLock := strings.CutSuffix(filepath.Base(path), ".lock"); isLock && filepath.Base(filepath.Dir(path)) == lockFolder && !strings.HasPrefix(filepath.Base(path), ".") {
			held = append(held, id)
		}
	}
	slices.Sort(held)
	for _, id := range held {
		if slices.Contains(s.seen, id) || (s.inTurn && s.current != "") {
			continue
		}
		opening := &agent.Event{Kind: agent.ConversationStarted, Conversation: id, Folder: proc.Folder(s.process.PID), Terminal: terminalOf(s.process)}
		if s.current != "" && s.findRollout(id) == "" {
			opening.Kind = agent.ConversationCleared
		}
		s.current, s.rollout = id, ""
		s.report(opening)
	}
	s.seen = held
}

// findRollout returns "" for a thread that has had no turn.
func (s *solo) findRollout(id string) string {
	for _, path := range proc.OpenFiles(s.process.PID) {
		if strings.HasSuffix(path, id+".jsonl") {
			return path
		}
	}
	return ""
}

// readTurn reports the end of a turn, since no hook runs for one that an error ends.
func (s *solo) readTurn() {
	if s.rollout == "" && s.current != "" {
		// A rollout is filed under the day on which its thread began.
		found, _ := filepath.Glob(filepath.Join(s.home, "sessions", "*", "*", "*", "rollout-*-"+s.current+".jsonl"))
		s.rollout = strings.Join(found[:min(len(found), 1)], "")
	}
	info, err := os.Stat(s.rollout)
	if err != nil || info.ModTime().Equal(s.recorded) {
		return
	}
	s.recorded = info.ModTime()
	for _, line := range slices.Backward(agent.LastLines(s.rollout)) {
		var entry struct {
			Timestamp time.Time
			Type      string
			Payload   struct{ Type string }
		}
		if json.Unmarshal([]byte(line), &entry) != nil {
			continue
		}
		ended := entry.Payload.Type == "task_complete" || entry.Payload.Type == "turn_aborted"
		if ended {
			s.report(&agent.Event{Kind: agent.StatusChanged, Conversation: s.current, Status: agent.Status{Activity: agent.Idle, At: entry.Timestamp}})
		}
		if ended || entry.Type == "response_item" {
			s.inTurn = !ended
			return
		}
	}
}
