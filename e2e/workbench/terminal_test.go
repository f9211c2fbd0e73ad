package workbench

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"session-bridge/internal/testbed"
)

func terminalCommands(r rig) {
	r.ok("terminal_run", args{"command": "echo hello"}, "exited with code 0", "```\nhello\n```")
	r.window.WaitForText(r, ".xterm-rows", "echo hello")
	r.ok("terminal_run", args{"command": "npm test"}, "exited with code 3", "total 1700")
	r.ok("terminal_run", args{"command": "true"}, "code 0", "No output.")
	for command, want := range map[string]string{
		`printf '\033[31mred\033[0m\n10%%\r100%%\n'`: "```\nred\n100%\n```",
		"echo one\necho 'two!x'\ncat <<E\na\tb é\nE": "```\none\ntwo!x\na\tb é\n```",
		`echo "wow!x" 'it'\''s' # comment`:           "```\nwow!x it's\n```",
		`echo "never closed`:                         "exited with code 2",
		"test -t 1 && echo on a tty":                 "```\non a tty\n```",
		"printf 'no newline'":                        "```\nno newline\n```",
	} {
		r.ok("terminal_run", args{"command": command}, want)
	}
	if count := r.user(`return vscode.window.terminals.length`); count != "1" {
		r.Errorf("commands in turn opened %s terminals", count)
	}
	r.ok("terminal_run", args{"command": "printf " + strings.Repeat("x", 6000) + " | wc -c"}, "```\n6000\n```")

	long := r.ok("terminal_run", args{"command": "seq 1 20000"}, "\n19999\n20000\n", "after=0")
	testbed.Lacks(r, long, "\n100\n")
	first := r.ok("terminal_history", args{"id": r.id(long), "after": 0}, "```\n1\n2\n", "Cut here")
	last, _ := strconv.Atoi(r.find(first, "(\\d+)\n```"))
	cursor, _ := strconv.Atoi(r.find(first, `after=(\d+)`))
	r.ok("terminal_history", args{"id": r.id(long), "after": cursor}, fmt.Sprintf("```\n%d\n", last+1))

	var result struct {
		ID, Output string
		ExitCode   int
	}
	r.bed.Bridge(r.root, "call", "terminal_run", "command=node main.js", "--json").Exits(0).JSON(&result)
	if result.ID == "" || result.ExitCode != 3 || result.Output != "total 1700" {
		r.Errorf("bridge call gave %+v", result)
	}

	r.fails("terminal_run", args{"command": "touch ran", "until": "("}, "invalid_argument", "until")
	r.fails("terminal_run", args{"command": "touch ran", "cwd": ".."}, "denied")
	r.fails("terminal_run", args{"command": " "}, "invalid_argument")
	r.fails("terminal_stop", args{"id": "t0"}, "not_found", "terminal_history")
	if r.exists("ran") {
		r.Error("a refused command ran")
	}
}

func terminalReuse(r rig) {
	job := r.find(r.ok("terminal_run", args{"command": "sleep 1000 & echo job $!"}), `job (\d+)`)
	// The shell's report of where it is may come late. Here it never does.
	r.ok("terminal_run", args{"command": `down() { cd web; }; __vsc_update_cwd() { :; }`}, "code 0")
	r.ok("terminal_run", args{"command": "down"}, "code 0")
	r.ok("terminal_run", args{"command": "pwd"}, r.root+"\n")
	// The first command of its shell.
	r.ok("terminal_run", args{"command": "pwd; exit 7", "cwd": "web"}, "code 7", r.path("web")+"\n")
	r.ok("terminal_run", args{"command": "kill " + job}, "code 0")
}

func terminalServer(r rig) {
	other := r.session()
	other.ok("terminal_run", args{"command": "true"})
	const server = `node -e "console.log('ready on', 40 + 2); const t = setInterval(() => fs.existsSync('quit') && (console.log('bye'), process.exit(5)), 20)"`
	started := r.ok("terminal_run", args{"command": server, "until": `^ready on \d+$`}, "still running", "output matched", "ready on 42")
	cursor, _ := strconv.Atoi(r.find(started, `after=(\d+)`))
	r.ok("terminal_run", args{"command": "touch quit"}, "code 0")
	r.ok("bridge_events", args{"source": "terminal", "filter": r.id(started), "waitSeconds": 50}, "terminal.commandEnded", `"exitCode":5`)
	r.ok("terminal_history", args{"id": r.id(started), "after": cursor}, "code 5", "```\nbye\n```")
	testbed.Lacks(r, other.ok("bridge_events", nil), r.id(started))

	// The pattern is in the command line too, which is no output.
	r.ok("terminal_run", args{"command": "true needle", "until": "needle"}, "code 0", "has not matched")
}

func (r rig) gone(pid string) {
	r.Helper()
	number, _ := strconv.Atoi(pid)
	testbed.Eventually(r, "process "+pid+" to end", func() bool { return syscall.Kill(number, 0) != nil })
}

func neverEnds(r rig) {
	stubborn := r.ok("terminal_run", args{"command": `bash -c 'trap "" INT HUP TERM; echo pid $$; while :; do sleep 1; done'`, "timeoutSeconds": 1}, "still running", "terminal_stop")
	pid := r.find(r.ok("terminal_history", args{"id": r.id(stubborn), "until": `pid \d`, "waitSeconds": 50}), `pid (\d+)`)
	r.ok("terminal_stop", args{"id": r.id(stubborn)}, "was stopped")
	r.gone(pid)

	id := r.id(r.ok("terminal_run", args{"command": "sleep 1000", "wait": false}, "still running"))
	r.ok("terminal_stop", args{"id": id}, "was stopped")

	cancelled := r.mcp.Begin("terminal_run", args{"command": `bash -c 'echo abandoned $$.; exec sleep 1000'`})
	testbed.Eventually(r, "the command", func() bool { return strings.Contains(r.mcp.OK("terminal_history", nil), "\nabandoned ") })
	cancelled.Cancel()
	r.gone(r.find(r.mcp.OK("terminal_history", nil), `abandoned (\d+)`))
}

func flood(r rig) {
	const command = `node -e "const mb = ('x'.repeat(99) + '\n').repeat(1e4); for (let i = 0; i < 100; i++) process.stdout.write(mb); console.log('the', 'end')"`
	id := r.id(r.ok("terminal_run", args{"command": command, "timeoutSeconds": 1}, "still running"))
	said := r.eventually("terminal_history", args{"id": id, "waitSeconds": 1}, "This is the end of")
	testbed.Contains(r, said, "still running", "xxxx\n")
	if len(said) > 17000 {
		r.Errorf("the result has %d bytes", len(said))
	}
	r.ok("terminal_stop", args{"id": id})
	r.ok("terminal_run", args{"command": "echo after"}, "```\nafter\n```")

	// Pipes don't wait for the window to draw, so here all of it passes.
	r.user(`vscode.window.terminals.forEach((terminal) => terminal.dispose())`)
	r.setIntegration(false)
	defer r.setIntegration(true)
	said = r.ok("terminal_run", args{"command": command}, "code 0", "xxxx\nthe end\n", "100000008 characters")
	if len(said) > 17000 {
		r.Errorf("the result has %d bytes", len(said))
	}
	r.ok("terminal_history", args{"id": r.id(said), "after": 0}, "no longer kept")
}

func (r rig) setIntegration(enabled bool) {
	r.user(`await vscode.workspace.getConfiguration('terminal.integrated.shellIntegration').update('enabled', args[0], true)`, enabled)
}

func withoutIntegration(r rig) {
	r.setIntegration(false)
	defer r.setIntegration(true)
	r.ok("terminal_run", args{"command": "node main.js"}, "code 3", "total 1700", "without a tty")
	r.window.WaitForText(r, ".xterm-rows", "total 1700")
	r.ok("terminal_run", args{"command": "echo as node: ${ELECTRON_RUN_AS_NODE-no}"}, "as node: no")
	r.ok("terminal_stop", args{"id": r.id(r.ok("terminal_run", args{"command": "echo up; sleep 1000", "until": "up"}))}, "was stopped")
}

func usersTerminal(r rig) {
	after, _ := strconv.Atoi(r.find(r.ok("terminal_history", nil), `pass after=(\d+)`))
	newer := args{"after": after}
	r.user(`const terminal = vscode.window.createTerminal('mine');
		terminal.show();
		while (!terminal.shellIntegration?.cwd) await new Promise((resolve) => setTimeout(resolve, 20));`)
	enters := func(line string) {
		r.user(`vscode.window.terminals.find(({name}) => name === 'mine').sendText(args[0])`, line)
	}
	enters("npm test")
	testbed.Contains(r, r.eventually("terminal_history", newer, "code 3"), "command by user: npm test", "total 1700")

	// VS Code loses the output of some quick commands. Either way, the result must not claim that there was none.
	enters("echo $((6 * 7))x")
	quick := r.eventually("terminal_history", args{"after": after + 1}, "code 0")
	if !strings.Contains(quick, "42x") && !strings.Contains(quick, "Output was not captured") {
		r.Errorf("neither the output nor a word of its loss:\n%s", quick)
	}

	enters("sleep 1000")
	id := r.id(r.eventually("terminal_history", args{"after": after + 2}, "still running"))
	r.fails("terminal_stop", args{"id": id}, "denied", "the user started")
	r.ok("bridge_events", args{"source": "terminal"}, "No events")

	// The quickest command: its start, output and end reach the window in one piece.
	r.bed.Write(r.path("instant"), "\x1b]633;D;0\a\x1b]633;A\a$ \x1b]633;B\a\x1b]633;E;instant\a\x1b]633;C\aunseen\x1b]633;D;9\a")
	r.user(`vscode.window.terminals.find(({name}) => name === 'mine').sendText('\x03', false)`)
	r.eventually("terminal_history", args{"id": id}, "code 130")
	enters("cat instant")
	r.eventually("terminal_history", args{"after": after + 3}, "Output was not captured")
}
