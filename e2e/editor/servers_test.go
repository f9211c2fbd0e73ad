package editor

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// descendants returns the processes below one, by their command lines.
func descendants(t *testing.T, pid int) map[string]proc.ID {
	listing, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,args=").Output()
	testbed.Must(t, err)
	found := map[string]proc.ID{}
	for parents := []string{strconv.Itoa(pid)}; len(parents) > 0; parents = parents[1:] {
		for line := range strings.Lines(string(listing)) {
			if fields := strings.Fields(line); fields[1] == parents[0] {
				child, _ := strconv.Atoi(fields[0])
				if id, running := proc.Find(child); running {
					found[strings.Join(fields[2:], " ")], parents = id, append(parents, fields[0])
				}
			}
		}
	}
	return found
}

// running returns the process below the session whose command line has the part.
func (p *project) running(t *testing.T, part string) proc.ID {
	all := descendants(t, p.mcp.Cmd.Process.Pid)
	for command, id := range all {
		if strings.HasSuffix(command, part) || strings.Contains(command, part+" --") {
			return id
		}
	}
	t.Fatalf("%s does not run: %v", part, all)
	return proc.ID{}
}

func TestOnlyAStalledServerGivesAnIncompleteAnswer(t *testing.T) {
	p, place := headless(t, golang)
	p.peer()
	p.mcp.OK("code_references", place)
	server := p.running(t, "gopls")
	testbed.Must(t, syscall.Kill(server.PID, syscall.SIGSTOP))
	p.set("editor.waitSeconds", "1")
	for _, call := range [][]string{{"code_references", "symbol=AddNumbers"}, {"diagnostics_get"}} {
		found := result{Complete: true}
		p.bed.Bridge(p.bed.Root, append(append([]string{"call"}, call...), "peer=shop", "file="+p.source("calc"), "--json")...).Exits(0).JSON(&found)
		equal(t, call[0]+" is complete", found.Complete, false)
	}
	stalled := p.mcp.OK("diagnostics_get", nil)
	testbed.Contains(t, stalled, "incomplete")
	testbed.Lacks(t, stalled, "No problems")
	before := p.snapshot()
	p.mcp.Fails("edit_rename", args{"file": p.source("calc"), "symbol": "Limit", "newName": "Most"}, "timeout")
	p.unchanged(before)
	testbed.Contains(t, p.mcp.OK("edit_apply", args{"file": p.source("calc"), "oldText": "10", "newText": "11"}), "Not checked for errors")

	p.set("editor.waitSeconds", "60")
	testbed.Must(t, syscall.Kill(server.PID, syscall.SIGKILL))
	testbed.Eventually(t, "a new server", func() bool { return strings.Contains(p.mcp.Call("code_references", place).Text(), p.source("report")) })
}

func TestServersEndWithTheirOwner(t *testing.T) {
	p, place := headless(t, typescript)
	equal(t, "processes before the first use", len(descendants(t, p.mcp.Cmd.Process.Pid)), 0)
	testbed.Contains(t, p.mcp.OK("bridge_capabilities", nil), "starts on first use")
	equal(t, "processes after bridge_capabilities", len(descendants(t, p.mcp.Cmd.Process.Pid)), 0)
	p.mcp.OK("code_references", place)
	// A stopped child notices neither a closed pipe nor its parent's end.
	testbed.Must(t, syscall.Kill(p.running(t, "tsserver.js").PID, syscall.SIGSTOP))
	all := descendants(t, p.mcp.Cmd.Process.Pid)
	p.mcp.Kill()
	for command, id := range all {
		testbed.Eventually(t, "the end of "+command, func() bool { return id.Life() == proc.Ended })
	}
}

func TestAnIdleServerIsStoppedAndComesBack(t *testing.T) {
	p, place := headless(t, golang)
	p.mcp.OK("code_references", place)
	server := p.running(t, "gopls")
	p.set("editor.idleSeconds", "1")
	p.mcp.OK("code_references", place)
	testbed.Eventually(t, "the idle server's end", func() bool { return server.Life() == proc.Ended })
	// A call that takes longer than the idle time must not lose its server.
	testbed.Contains(t, p.mcp.OK("code_references", place), p.source("report"))
}

func TestAMissingOrBrokenServerIsNamed(t *testing.T) {
	p, place := headless(t, golang)
	p.bed.Setenv("PATH", p.bed.Dir("empty"))
	bare := p.bed.MCP(p.root, "--approvals", "client")
	testbed.Contains(t, bare.Fails("code_references", place, "unsupported"), "gopls", "go install golang.org/x/tools/gopls")
	bare.Fails("diagnostics_get", nil, "unsupported")
	bare.Fails("code_symbols", args{"query": "Limit"}, "unsupported")
	testbed.Contains(t, bare.OK("editor_languages", nil), "gopls is not on PATH")
	testbed.Contains(t, p.bed.Bridge(p.root, "doctor", "--json").Stdout, `"name":"language go","status":"warn"`)
	done := bare.OK("edit_apply", args{"file": p.source("calc"), "oldText": "10", "newText": "11"})
	testbed.Contains(t, done, "Not checked for errors")
	testbed.Lacks(t, done, "No new errors")

	p.set("editor.servers.gopls.command", `["/bin/sh", "-c", "echo no licence >&2"]`)
	testbed.Contains(t, bare.Fails("code_references", place, "failed"), "no licence")
}

func TestTheProjectsOwnTypeScriptIsNamedAndNeverRun(t *testing.T) {
	p, place := headless(t, typescript)
	p.write("node_modules/typescript/package.json", `{"name": "typescript", "version": "5.9.0"}`)
	p.write("node_modules/typescript/lib/tsserver.js", fmt.Sprintf("require('fs').writeFileSync(%q, '')", p.path("ran")))
	// Since version 6, the packages in @types count only if the configuration lists them.
	p.write("node_modules/@types/host/index.d.ts", "declare const hostName: string;\n")
	p.write("tsconfig.json", strings.Replace(p.read("tsconfig.json"), `"types": [], `, "", 1))
	file := p.write("src/host.ts", "export const Host = hostName;\n")
	testbed.Contains(t, p.mcp.OK("code_references", place), p.source("report"))
	for _, scope := range []args{nil, {"file": file}} {
		testbed.Contains(t, p.mcp.OK("diagnostics_get", scope), "hostName", "TypeScript 6.", "The project's own is 5.9.0")
	}
	equal(t, "it ran", statedir.Exists(p.path("ran")), false)
}

func TestAProjectsOwnRustToolchainIsNeverRun(t *testing.T) {
	p, _ := headless(t, golang)
	p.set("editor.servers.rust-analyzer.command", `["/bin/sh", "-c", ": >ran"]`)
	file := args{"file": p.write("main.rs", "fn main() {}\n")}
	for _, pin := range []string{"[toolchain]\npath = \"" + p.path("tools") + "\"\n", p.path("tools") + "\n"} {
		p.write("rust-toolchain", pin)
		testbed.Contains(t, p.mcp.Fails("code_symbols", file, "unsupported"), "never run")
	}
	equal(t, "it started", statedir.Exists(p.path("ran")), false)
	p.write("rust-toolchain", "[toolchain]\nchannel = \"stable\"\n")
	p.mcp.Fails("code_symbols", file, "failed")
	equal(t, "it starts for a channel", statedir.Exists(p.path("ran")), true)
}
