package app

import "testing"

func TestAnAgentsTerminalIsNoPersons(t *testing.T) {
	for variable, want := range map[string]bool{"EDITOR": true, "CLAUDE_PID": false, "CODEX_THREAD_ID": false, "OPENCODE_PID": false, "GEMINI_CLI": false} {
		environment := map[string]string{variable: "1"}
		a := &App{Options: Options{OnTerminal: true, Getenv: func(key string) string { return environment[key] }}}
		if got := a.OnPersonsTerminal(); got != want {
			t.Errorf("with %s set: got %v", variable, got)
		}
	}
}
