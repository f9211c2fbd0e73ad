package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/agent"
)

func TestTheClientIsToldFromItsShells(t *testing.T) {
	for line, want := range map[string]bool{
		"/usr/bin/node --max-old-space-size=9 /usr/bin/gemini -y": true, "node /x/@google/gemini-cli/dist/index.js": true, "/opt/gemini": true,
		"bash -c bridge hook --agent gemini": false, "node server.js gemini": false, "node": false,
	} {
		if isGemini(strings.Fields(line)) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}

func TestOnlyTheLastTurnsCancellationCounts(t *testing.T) {
	const cancelled, prompt = `{"timestamp":"2026-01-02T03:04:05Z","type":"info","content":"Request cancelled."}`, `{"type":"user","content":[{"text":"Request cancelled."}]}`
	path := filepath.Join(t.TempDir(), "chat.jsonl")
	for transcript, want := range map[string]bool{prompt + "\n" + cancelled + "\n{\"$set\":{}}\n{\"half": true, cancelled + "\n" + prompt + "\n": false, "": false} {
		if err := os.WriteFile(path, []byte(transcript), 0o600); err != nil {
			t.Fatal(err)
		}
		if status, idle := (Agent{}).Status(path, agent.Client{}); idle != want || (idle && status.At.Year() != 2026) {
			t.Errorf("%s: got %+v", transcript, status)
		}
	}
}

func TestSettingsThatStandInTheWayAreNamed(t *testing.T) {
	setup := agent.Setup{Program: agent.Program{Environ: []string{"HOME=" + t.TempDir()}}}
	for settings, want := range map[string]string{
		"\ufeff{}":                                  "byte order mark",
		" \r\n":                                     "it is empty",
		"{\r\n/* mine */ \"ui\": {}\r\n} // end":    "",
		`{"mcpServers": {"bridge": {}}}`:            "added by hand",
		`{"hooksConfig": {"disabled": ["bridge"]}}`: "hooks off",
		`{"ui": `:                                   "settings.json can't be read",
	} {
		if err := (agent.Files{filepath.Join(home(setup), "settings.json"): settings}).Write(); err != nil {
			t.Fatal(err)
		}
		if problem := checkSettings(setup); (problem == nil) != (want == "") || (problem != nil && !strings.Contains(problem.Detail, want)) {
			t.Errorf("%q: got %+v", settings, problem)
		}
	}
}

func TestItsCommandsTrustTheirFolderWhateverTheUserHasExported(t *testing.T) {
	program := withTrustedFolder(agent.Program{Path: "/bin/sh", Environ: []string{"GEMINI_CLI_TRUST_WORKSPACE=false"}})
	if said, err := program.Run(t.Context(), "-c", "echo $GEMINI_CLI_TRUST_WORKSPACE"); err != nil || string(said) != "true\n" {
		t.Errorf("the command got %q: %v", said, err)
	}
}
