package editor

import (
	"fmt"
	"os"
	"testing"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

func (p *project) commit(message string) {
	p.git("add", "--all")
	p.git("commit", "--quiet", "--message="+message)
}

func TestGitStatusAndDiff(t *testing.T) {
	p, _ := headless(t, golang)
	testbed.Contains(t, p.mcp.OK("git_status", nil), "Branch trunk", "Untracked: ")
	p.write("both.txt", "start\n")
	p.commit("Start")
	testbed.Contains(t, p.mcp.OK("git_status", nil), "No changes.")
	p.git("branch", "--track", "topic", "trunk")
	p.write("both.txt", "trunk's\n")
	p.commit("On trunk")
	p.git("switch", "--quiet", "topic")
	for _, content := range []string{"first\n", "topic's\n"} {
		p.write("both.txt", content)
		p.commit("On topic")
	}
	p.git("mv", "src/report.go", "src/räp ort.go")
	p.write("staged.txt", "staged line\n")
	p.git("add", "staged.txt")
	p.write("go.mod", p.read("go.mod")+"// unstaged line\n")
	p.write(".env", "TOKEN=new-"+secret+"\n")
	testbed.Contains(t, p.mcp.OK("git_status", nil), "Branch topic, 2 ahead of and 1 behind trunk",
		"Staged, renamed: src/report.go → src/räp ort.go", "Staged, added: staged.txt", "Unstaged, modified: go.mod")

	unstaged, staged, branch := p.mcp.OK("git_diff", nil), p.mcp.OK("git_diff", args{"staged": true}), p.mcp.OK("git_diff", args{"base": "trunk"})
	testbed.Contains(t, unstaged, "+// unstaged line", "secret: .env")
	testbed.Lacks(t, unstaged, "+staged line")
	testbed.Contains(t, staged, "+staged line", "rename to src/räp ort.go")
	testbed.Lacks(t, staged, "unstaged")
	testbed.Contains(t, branch, "-start", "+topic's", "+staged line")
	testbed.Lacks(t, unstaged+staged+branch, secret)
	testbed.Lacks(t, p.mcp.OK("git_diff", args{"base": "trunk", "file": "both.txt"}), "go.mod")
	p.mcp.Fails("git_diff", args{"file": ".env"}, "denied")
	testbed.Contains(t, p.mcp.OK("git_diff", args{"file": "both.txt"}), "No differences")
	p.write("docs/fresh.txt", "fresh line\n")
	p.write("docs/id_rsa", secret)
	p.write("docs/picture.png", "\x00")
	branch = p.peer().OK("git_diff", args{"base": "trunk", "peer": "shop"})
	testbed.Contains(t, branch, "--- /dev/null\n+++ b/docs/fresh.txt", "+fresh line", "not shown: docs/picture.png", "docs/id_rsa")
	testbed.Lacks(t, branch, secret)
	testbed.Contains(t, p.mcp.OK("git_diff", args{"base": "trunk", "file": "docs/fresh.txt"}), "+fresh line")
	testbed.Contains(t, p.mcp.OK("git_diff", nil), "not shown: docs/fresh.txt")
	p.mcp.Fails("git_diff", args{"file": "misspelt.txt"}, "not_found")
	testbed.Contains(t, p.mcp.Fails("git_diff", args{"file": p.write("out/new.txt", "new\n")}, "not_found"), "new or ignored")
	for _, base := range []string{"--output=" + p.path("written"), "HEAD:.env", "nowhere", "^HEAD"} {
		p.mcp.Fails("git_diff", args{"base": base}, "not_found")
	}
	equal(t, "an option wrote a file", statedir.Exists(p.path("written")), false)

	p.commit("The rest")
	p.bed.Run(p.bed.Command(p.root, "git", "-c", "user.name=Test", "-c", "user.email=test@example.test", "merge", "trunk")).Exits(1)
	var status struct {
		Ahead, Behind int
		Conflicts     []string
	}
	p.bed.Bridge(p.root, "call", "git_status", "--json").Exits(0).JSON(&status)
	equal(t, "the status", fmt.Sprint(status), fmt.Sprintf("{3 1 [%s]}", p.path("both.txt")))
	testbed.Contains(t, p.bed.Bridge(p.bed.Dir("loose"), "call", "git_status").Exits(1).Stderr, "no git repository")
}

func TestGitToolsRunNothingOfTheProjectsAndWriteNothing(t *testing.T) {
	p, _ := headless(t, golang)
	p.write(".gitattributes", "*.txt filter=odd.name diff=odd\n")
	p.write("a.txt", "one\n")
	p.write("same.txt", "same\n")
	p.commit("Start")
	trap := p.bed.Write("trap", "#!/bin/sh\n: >"+p.path("ran")+"\n")
	testbed.Must(t, os.Chmod(trap, 0o700))
	testbed.Must(t, os.Symlink(trap, p.path(".git/hooks/post-index-change")))
	for _, key := range []string{"core.fsmonitor", "diff.external", "diff.odd.textconv", "diff.odd.command", "filter.odd.name.clean", "filter.odd.name.process"} {
		p.git("config", key, trap)
	}
	p.git("config", "filter.odd.name.required", "true")
	p.write("a.txt", "two\n")
	p.remove("same.txt")
	p.write("same.txt", "same\n")
	index := p.read(".git/index")
	testbed.Contains(t, p.mcp.OK("git_status", nil), "modified: a.txt")
	testbed.Contains(t, p.mcp.OK("git_diff", nil), "+two")
	equal(t, "changed files", fmt.Sprint(p.call("git_diff", nil).Files), fmt.Sprint([]string{p.path("a.txt")}))
	equal(t, "a program ran", statedir.Exists(p.path("ran")), false)
	equal(t, "the index is as it was", p.read(".git/index") == index, true)

	p.bed.Run(p.bed.Command(p.root, "git", "diff"))
	equal(t, "plain git runs the program", statedir.Exists(p.path("ran")), true)
}
