package overlap

import (
	"strings"
	"testing"
)

func TestWhichCommandsAsk(t *testing.T) {
	w := newWorld(t)
	w.sh("main", "echo '*.log' > .gitignore; mkdir src; echo > src/staged.go; git add .; git commit -qm more; git branch next; git branch docs")
	w.sh("", "git clone -q main other; ln -s main link")
	peer, me, far := w.session("peer", "main"), w.session("me", "main"), w.worktree("far")
	peer.edit("docs/c.txt", 5, "peer")
	peer.run("echo peer > src/staged.go; git add src; echo peer > loose; mkdir new; echo peer > new/deep")
	peer.write("debug.log", "peer")
	me.edit("a.txt", 5, "me")
	me.write("mine", "me")
	w.sh("main", "echo the user >> b.txt")
	w.sh(far.folder, "echo >> b.txt")

	const unstaged, staged, tracked, untracked = "docs/c.txt", "src/staged.go", "docs/c.txt, src/staged.go", "loose, new/deep"
	for want, lines := range map[string][]string{
		"peer: " + tracked: {
			"git stash", "git stash push -m 'a.txt'", "git stash save a.txt", "git reset --hard", "git reset -q HEAD~1 --hard", "git checkout -f",
			"git checkout -f next", "git checkout HEAD -- .", "git checkout next .", "git checkout -fb topic", "git restore -SW .", "git restore --source=next :/",
			"git switch -f next", "git switch --discard-changes next", "git commit -a -m x", "git commit -am 'a.txt'", "git commit -m x docs src", "git rm -rf .",
			// Chains, folders and wrappers.
			"make && git stash || true", "make; git stash &", "git status\ngit stash", "git stash | tee out", "if true; then git stash; fi",
			"for i in 1; do git stash; done", "(cd docs && git stash)", "cd ../other; cd -; git stash", "(cd ../other); git stash", "cd ../link && git stash",
			"pushd ../other; popd; git stash", "cd ~/../main; git stash", "git -C ../other -C ../main stash", "git -c a=b --no-pager stash",
			`R=../main; cd ..; cd other; git -C "$R" stash`, `cd "$(git rev-parse --show-toplevel)" && git stash`, "/usr/bin/git stash", `"git" 'stash'`, `\git st\ash`,
			"A=1 git stash", "env A=1 git stash", "timeout -k 1 5 git stash", "sudo -u me git stash", "time git stash", "command git stash",
			`echo "$(git stash)"`, "x=`git stash`", "bash -lc 'git stash'", `eval "git stash"`, "git stash\r\n", "git stash\nif then",
		},
		"peer: " + unstaged: {
			"git checkout .", "git checkout -- docs", "git checkout docs/c.txt", "git checkout a.txt docs", "git restore .", "git restore '*.txt'", "git restore d*",
			"cd docs && git restore c.txt", "git -C docs checkout -- .", "git add -u", "git add docs", "git stash -- docs", "git stash push -u docs",
			"git restore $FILES", "git diff --name-only | xargs git checkout --", "ls | xargs -I{} git restore {}", "git restore {a.txt,docs}",
		},
		"peer: " + staged:                      {"git commit -m x", "git commit --amend", "git stash --staged", "git reset --merge", "git checkout HEAD src"},
		"peer: " + unstaged + ", " + untracked: {"git add -A", "git add .", "git add --all", "cd src; git add -A", "git add *"},
		"peer: " + tracked + ", " + untracked:  {"git stash -u", "git stash --include-untracked"},
		"peer: " + untracked:                   {"git clean -fd", "git clean -df ."},
		"peer: loose":                          {"git clean -f", "git clean -fd -e new", "git add loose"},
		"peer: new/deep":                       {"cd docs && git clean -f ../new", "git clean -f new"},
		"peer: debug.log":                      {"git clean -fX", "git add -f debug.log"},
		"peer: " + untracked + ", debug.log":   {"git clean -fdx"},
		"far: b.txt":                           {"git -C ../far reset --hard", "git worktree remove --force ../far"},
		"": {
			// Nothing of a peer's is at stake.
			"git add a.txt mine", "git checkout -- a.txt b.txt", "git restore b.txt", "git restore *.txt", "git stash push -- a.txt", "git stash -u -- mine",
			"git commit -m x a.txt", "git commit --amend --only", "git clean -f mine", "git add -A -- a.txt", "git add -A :^docs :^loose :^new", "git restore src",
			"cd src && git add .", "git -C src clean -fd", `F=a.txt; git restore "${F}"`, "cd ../other && git reset --hard", "git -C ../other stash",
			"cd /tmp; git stash", "cd missing && git stash", "git worktree remove ../far",
			// The command takes nothing.
			"git status", "git stash list", "git stash show -p", "git stash pop", "git stash drop", "git stash --help", "git reset", "git reset --soft HEAD~1",
			"git checkout", "git checkout next", "git checkout docs", "git checkout -", "git checkout -b topic", "git checkout next --", "git switch next",
			"git switch -c topic", "git restore --staged .", "git restore", "git clean -nd", "git clean --dry-run", "git add", "git add -n .", "git add -N .",
			"git commit -a --dry-run", "git rm --cached -rf .", "git log --grep stash", "git", "",
			// The words are no command.
			`echo "git stash"`, `echo 'git reset --hard; git clean -fd'`, "echo git stash", "# git stash", "grep -r 'git add -A' .", "command -v git stash",
			"cat <<EOF\ngit stash\nEOF", "cat <<'EOF'\n$(git stash)\nEOF", `git commit -m "git stash && git commit -a" a.txt`, "git commit -m -a a.txt",
			"git commit a.txt -m \"$(cat <<'EOF'\ngit reset --hard\nEOF\n)\"", "legit stash", `echo "unclosed; git stash`,
		},
	} {
		for _, line := range lines {
			if got := me.asks(line); !strings.HasSuffix(got, "the session "+want+".") && got+want != "" {
				t.Errorf("%q: got %q, want %q", line, got, want)
			}
		}
	}
	contains(t, me.asks("git add -A && git commit -m x"), "`git add` would stage uncommitted work", "`git commit` would commit uncommitted work of the session peer: "+staged)
	contains(t, peer.asks("git stash -u"), "me: a.txt, mine.")
	silent(t, far.asks("git reset --hard"))
}
