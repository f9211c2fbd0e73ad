package claudecode

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/statedir"
)

// StatusFile is what a running client writes about itself. The format is internal to the client.
type StatusFile struct {
	Conversation string `json:"sessionId"`
	PID          int    `json:"pid"`
	// On Linux, Start is a proc.ID's.
	Start  any    `json:"procStart"`
	Status string `json:"status"`
	// Updated is when Status last changed, in milliseconds.
	Updated    int64  `json:"statusUpdatedAt"`
	WaitingFor string `json:"waitingFor"`
	Name       string `json:"name"`
	// NameSource is "user" for a name from -n or /rename.
	NameSource string `json:"nameSource"`
	// Spare marks a background process that was started ahead of need.
	Spare bool `json:"spare"`
	// MovedTo is the background job to which a terminal's client has passed its conversation.
	MovedTo string `json:"parkedJobId"`
	// CronRuns are the scheduled prompts that have run, with their times in milliseconds.
	CronRuns []struct{ RanAt int64 } `json:"cronRuns"`
}

// StatusDir is the folder of the status files of the clients with that config folder.
func StatusDir(configDir string) string { return filepath.Join(configDir, "sessions") }

func statusPath(statusDir string, pid int) string {
	return filepath.Join(statusDir, strconv.Itoa(pid)+".json")
}

func readStatusFile(statusDir string, pid int) (status StatusFile, ok bool) {
	return status, statusDir != "" && readLoosely(statusPath(statusDir, pid), &status)
}

func readLoosely[T any](path string, into *T) bool {
	data, err := statedir.ReadFile(path, 1<<20)
	value := decodeLoosely[T](data)
	if err != nil || value == nil {
		return false
	}
	*into = *value
	return true
}

// StatusFiles returns the status of every client in the folder. complete is false if any can't be read.
func StatusFiles(statusDir string) (files []StatusFile, complete bool) {
	names, err := statedir.List(statusDir)
	complete = err == nil
	for _, name := range names {
		if filepath.Ext(name) != ".json" {
			continue
		}
		var status StatusFile
		if readLoosely(filepath.Join(statusDir, name), &status) && status.Conversation != "" {
			files = append(files, status)
		} else {
			complete = false
		}
	}
	return files, complete
}

// activities maps the client's words. With "shell", only a background command of its own still runs.
var activities = map[string]agent.Activity{"idle": agent.Idle, "shell": agent.Idle, "busy": agent.Busy, "waiting": agent.Blocked}

// Status implements agent.StatusReader.
func (Agent) Status(statusDir string, client agent.Client) (agent.Status, bool) {
	// The time is read first, so that old content can never pass for new.
	written := statedir.ModTime(statusPath(statusDir, client.PID))
	file, ok := readStatusFile(statusDir, client.PID)
	if !ok {
		return agent.Status{}, false
	}
	status := agent.Status{Activity: activities[file.Status], At: written, Name: file.Name, Vacant: file.Spare || file.MovedTo != ""}
	if status.WaitingFor = file.WaitingFor; file.Updated > 0 {
		status.Since = time.UnixMilli(file.Updated)
	}
	if status.Since.After(written) {
		status.At = status.Since
	}
	if file.NameSource == "user" {
		status.Title = unnumbered(file.Name)
	}
	return status, true
}

// ranScheduledPrompt reports whether a hook's client has just run a scheduled prompt, whose event looks like a typed one's.
func ranScheduledPrompt(getenv func(string) string) bool {
	const slowestHook = 15 * time.Second
	pid, _ := strconv.Atoi(getenv("CLAUDE_PID"))
	status, _ := readStatusFile(StatusDir(ConfigDir(getenv)), pid)
	return slices.ContainsFunc(status.CronRuns, func(run struct{ RanAt int64 }) bool { return time.Since(time.UnixMilli(run.RanAt)) < slowestHook })
}

// unnumbered drops the " (2)" that the client adds to a name which one of its background jobs has had.
func unnumbered(title string) string {
	if at := strings.LastIndex(title, " ("); at > 0 && strings.HasSuffix(title, ")") {
		if _, err := strconv.ParseUint(title[at+2:len(title)-1], 10, 8); err == nil {
			return title[:at]
		}
	}
	return title
}

// movedFrom returns the conversation that a background process goes on with, or "" if it has one of its own.
// The client calls both that and a deliberate /fork a fork.
func movedFrom(getenv func(string) string) string {
	jobDir := getenv("CLAUDE_JOB_DIR")
	if jobDir == "" {
		return ""
	}
	var job struct {
		MovedFrom string `json:"movedFromSessionId"`
	}
	readLoosely(filepath.Join(jobDir, "state.json"), &job)
	// A conversation without a prompt is not forked, and only the terminal's client says where it went.
	clients, _ := StatusFiles(StatusDir(ConfigDir(getenv)))
	for _, client := range clients {
		if client.MovedTo == filepath.Base(jobDir) {
			return cmp.Or(job.MovedFrom, client.Conversation)
		}
	}
	return job.MovedFrom
}
