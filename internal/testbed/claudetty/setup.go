// Package claudetty runs the real Claude Code client in a testbed.Bed, against a
// scripted API: interactively under a private tmux server, or as `claude -p`.
package claudetty

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/modelapi"
)

// Use points every client that starts in the Bed from now on at the API,
// including those that bridge itself starts. Start and Print call it.
func Use(bed *testbed.Bed, api *modelapi.Server) {
	bed.T.Helper()
	testbed.Program(bed.T, "claude")
	for _, entry := range api.Env() {
		key, value, _ := strings.Cut(entry, "=")
		bed.Setenv(key, value)
	}
	bed.Setenv("CLAUDE_CONFIG_DIR", ConfigDir(bed))
	bed.Setenv("CLAUDE_CODE_TMPDIR", bed.Dir("tmp"))
}

// ConfigDir is the folder of the clients' settings and transcripts: the Bed's
// CLAUDE_CONFIG_DIR if the test has set one, else ~/.claude.
func ConfigDir(bed *testbed.Bed) string {
	if dir := bed.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return dir
	}
	return filepath.Join(bed.Home, ".claude")
}

// Print prepares `claude -p` in dir, with the prompt on stdin. Run it with Bed.Run or Bed.Start.
func Print(bed *testbed.Bed, api *modelapi.Server, dir, prompt string, flags ...string) *exec.Cmd {
	bed.T.Helper()
	Use(bed, api)
	cmd := bed.Command(dir, testbed.Program(bed.T, "claude"), append([]string{"-p"}, flags...)...)
	cmd.Stdin = strings.NewReader(prompt)
	return cmd
}

// Transcript returns the path of a conversation's transcript, once there is one.
func Transcript(bed *testbed.Bed, sessionID string) string {
	bed.T.Helper()
	var found []string
	testbed.Eventually(bed.T, "the transcript of "+sessionID, func() bool {
		found, _ = filepath.Glob(filepath.Join(ConfigDir(bed), "projects", "*", sessionID+".jsonl"))
		return len(found) > 0
	})
	return found[0]
}

// Background runs `claude --bg` in dir. Its daemon stays, so the test must be testbed.Isolated.
func Background(bed *testbed.Bed, api *modelapi.Server, dir, prompt string, flags ...string) {
	bed.T.Helper()
	Prepare(bed, api, dir)
	line := append(commandLine(bed, flags), "--bg", "--", prompt)
	bed.Run(bed.Command(dir, line[0], line[1:]...)).Exits(0)
}

// Prepare is Use for an interactive client in dir that something else will start.
func Prepare(bed *testbed.Bed, api *modelapi.Server, dir string) {
	bed.T.Helper()
	Use(bed, api)
	skipDialogs(bed, dir)
}

// tryLock takes one of the client's locks, which is a folder. A client that is killed may leave it behind.
func tryLock(folder string) bool {
	const abandonedAfter = 10 * time.Second
	if info, err := os.Stat(folder); err == nil && time.Since(info.ModTime()) > abandonedAfter {
		_ = os.Remove(folder)
	}
	return os.Mkdir(folder, 0o700) == nil
}

// skipDialogs records the answers that a first interactive start would ask for.
// A running client may rewrite the same file from an older reading, so the first
// call trusts every folder that the Bed has by then, and later ones take the client's lock.
func skipDialogs(bed *testbed.Bed, dir string) {
	bed.T.Helper()
	path := filepath.Join(ConfigDir(bed), ".claude.json")
	testbed.Must(bed.T, os.MkdirAll(ConfigDir(bed), 0o700))
	testbed.Eventually(bed.T, "the lock of "+path, func() bool { return tryLock(path + ".lock") })
	defer os.Remove(path + ".lock")
	settings := map[string]any{}
	if data, err := os.ReadFile(path); err == nil {
		testbed.Must(bed.T, json.Unmarshal(data, &settings))
	}
	projects, _ := settings["projects"].(map[string]any)
	if project, _ := projects[dir].(map[string]any); project["hasTrustDialogAccepted"] == true {
		return
	}
	trusted := map[string]any{"hasTrustDialogAccepted": true}
	if projects == nil {
		projects = map[string]any{}
		folders, _ := filepath.Glob(bed.Root + "/*")
		for _, folder := range folders {
			projects[folder] = trusted
		}
	}
	projects[bed.Root], projects[dir] = trusted, trusted
	settings["projects"] = projects
	// The last two are the offer and the notice of auto mode as the default.
	for _, seen := range []string{"hasCompletedOnboarding", "hasSeenAutoDefaultNudge", "hasSeenAutoDefaultNotice"} {
		settings[seen] = true
	}
	// After an edit, this panel would open at a time of its own, and wrap the lines that tests wait for.
	settings["diffSidebarOpen"] = false
	settings["customApiKeyResponses"] = map[string]any{
		"approved": []string{modelapi.Key[len(modelapi.Key)-20:]},
		"rejected": []string{},
	}
	data, err := json.Marshal(settings)
	testbed.Must(bed.T, err)
	testbed.Must(bed.T, os.Rename(bed.Write(path+".new", string(data)), path))
}
