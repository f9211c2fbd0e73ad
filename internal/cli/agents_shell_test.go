package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/creack/pty"

	"session-bridge/internal/testbed"
)

func TestTheShellOfAnAgentWithNoSessionIsNoPersons(t *testing.T) {
	for _, variable := range []string{"EDITOR", "CODEX_THREAD_ID", "OPENCODE_PID", "GEMINI_CLI"} {
		bed, byAgent := testbed.New(t), variable != "EDITOR"
		run := func(line string) string {
			var out strings.Builder
			Main(strings.Fields(line), strings.NewReader(""), &out, &out, bed.Getenv)
			return out.String()
		}
		for _, name := range []string{"api", "lead"} {
			t.Chdir(bed.Dir(name))
			run("start")
		}
		bed.Setenv(variable, "1")
		if said := run("spawn --agent nobody"); strings.Contains(said, "this is an agent's shell") != byAgent {
			t.Errorf("with %s, spawn says %s", variable, said)
		}
		for _, as := range []string{"", "--session lead"} {
			run("send --to api hello " + as)
			said := run("listen --json --timeout 10s --session api")
			if !strings.Contains(said, "hello") || strings.Contains(said, "byOtherAgent") != byAgent {
				t.Errorf("with %s and %q, the message is %s", variable, as, said)
			}
		}
		a, err := (&shell{streams: streams{getenv: bed.Getenv}}).openForPerson()
		testbed.Must(t, err)
		if a.Mesh().ForPerson == byAgent {
			t.Errorf("with %s, ForPerson is %v", variable, byAgent)
		}
		a.Close()
	}
}

func TestAnAgentsTerminalLoosensNoPermission(t *testing.T) {
	for variable, want := range map[string]string{"EDITOR": `permissions.write = "allow"`, "CODEX_THREAD_ID": "needs a terminal", "GEMINI_CLI": "needs a terminal"} {
		bed := testbed.New(t)
		bed.Setenv(variable, "1")
		controller, terminal, err := pty.Open()
		testbed.Must(t, err)
		var said strings.Builder
		Main([]string{"config", "permissions.write", "allow"}, terminal, &said, &said, bed.Getenv)
		testbed.Must(t, errors.Join(terminal.Close(), controller.Close()))
		testbed.Contains(t, said.String(), want)
	}
}
