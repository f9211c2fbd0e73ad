package overlap

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/statedir"
)

func TestAConflictIsToldOnceUntilItChanges(t *testing.T) {
	w := newWorld(t)
	one, two := w.worktree("one"), w.worktree("two")
	silent(t, one.edit("a.txt", 5, "one")+one.edit("a.txt", 20, "one")+one.edit("a.txt", 1, "moved\ndown")+one.run("git commit -qam one"))
	silent(t, two.edit("a.txt", 50, "two"))
	two.lists("a.txt merges two,one")

	contains(t, two.edit("a.txt", 5, "two"), "Your a.txt", "one (on one)", "both change line 5.", "git -C '"+w.Root+"/one' diff ", "mesh_ask")
	contains(t, strings.Join(w.notes["one"], ""), "two (on two)", "both change line 6.")
	two.lists("a.txt conflict two,one 5")
	one.lists("a.txt conflict one,two 6")
	silent(t, two.edit("a.txt", 5, "two again")+two.edit("a.txt", 40, "two")+one.edit("a.txt", 6, "one again")+two.run("git commit -qam two"))

	contains(t, two.edit("a.txt", 20, "two"), "both change lines 5, 20.")
	silent(t, two.edit("a.txt", 5, "one again"))
	two.lists("a.txt conflict two,one 20")
	silent(t, two.edit("a.txt", 20, "line 20 of a.txt"))
	if got := fmt.Sprint(one.conflicts(), two.conflicts(), len(w.notes["one"]), len(w.notes["two"])); got != "[] [] 2 0" {
		t.Fatal("the conflicts and notes are", got)
	}
}

func TestEachKindOfConflictIsFoundFromEitherSide(t *testing.T) {
	const change = "sed -i.bak '5s/.*/%s/' %[2]s; rm %[2]s.bak"
	for name, c := range map[string]struct{ first, second, want, row string }{
		"staged":          {fmt.Sprintf(change+"; git add .", "x", "a.txt"), fmt.Sprintf(change, "y", "a.txt"), "line 5", "a.txt conflict two,one 5"},
		"both add":        {"echo x > new", "echo y > new", "both add it", "new conflict two,one 1"},
		"both add alike":  {"echo x > new", "echo x > new", "", "new merges two,one"},
		"deleted":         {"rm a.txt", "echo y >> a.txt", "one deletes it", "a.txt conflict two,one"},
		"both delete":     {"git rm -q a.txt; git commit -qm gone", "rm a.txt", "", "a.txt merges two,one"},
		"binary":          {`printf 'x\0' >> a.txt`, `printf 'y\0' >> a.txt`, "binary", "a.txt conflict two,one"},
		"renamed":         {"mv a.txt z.txt", fmt.Sprintf(change, "y", "a.txt"), "", "a.txt merges two,one"},
		"renamed twice":   {"git mv a.txt x.txt; git commit -qm x", "mv a.txt y.txt", "different ways", "y.txt conflict two,one"},
		"folder moved":    {"git mv docs manual", "echo y > docs/new", "or its folder", "docs/new conflict two,one"},
		"file for folder": {"echo x > new", "mkdir new; echo y > new/file", "kinds of file", "new conflict two,one"},
		"link":            {"rm a.txt; ln -s b.txt a.txt", "echo y >> a.txt", "kinds of file", "a.txt conflict two,one"},
		"odd name":        {`echo x > '-é "*[x]'`, `echo y > '-é "*[x]'`, "both add it", `-é "*[x] conflict two,one 1`},
		"renamed, changed": {
			"git mv a.txt z.txt; git commit -qm z; " + fmt.Sprintf(change, "x", "z.txt"), fmt.Sprintf(change, "y", "a.txt"),
			"line 5; the other has it as", "a.txt conflict two,one 5",
		},
	} {
		for _, swapped := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", swapped), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				one, two := w.worktree("one"), w.worktree("two")
				steps := []func() string{func() string { return one.run(c.first) }, func() string { return two.run(c.second) }}
				if swapped {
					steps[0], steps[1] = steps[1], steps[0]
				}
				silent(t, steps[0]())
				if heard := steps[1](); c.want == "" {
					silent(t, heard)
				} else {
					contains(t, heard, c.want)
				}
				two.lists(c.row)
			})
		}
	}
}

func TestAChangeThatIsOnlyStagedCounts(t *testing.T) {
	w := newWorld(t)
	one, two := w.worktree("one"), w.worktree("two")
	one.edit("a.txt", 5, "one")
	one.run("git add . && git show HEAD:a.txt > a.txt")
	contains(t, two.edit("a.txt", 5, "two"), "line 5")
}

func TestLookingTouchesNothingAndRunsNothingOfTheRepositorys(t *testing.T) {
	w := newWorld(t)
	w.sh("main", `echo '*.txt filter=f merge=m diff=d' > .gitattributes; git add .; git commit -qm attributes`)
	one, two := w.worktree("one"), w.worktree("two")
	w.sh("main", `for key in filter.f.clean filter.f.process merge.m.driver diff.d.textconv core.fsmonitor; do git config $key "touch $PWD/ran"; done
		git config filter.f.required true; git config core.splitIndex true
		printf '#!/bin/sh\ntouch %s/ran\n' "$PWD" | tee .git/hooks/post-index-change > .git/hooks/reference-transaction; chmod +x .git/hooks/*`)
	one.edit("a.txt", 5, "one")
	w.Write("two/a.txt", numbered("a.txt", 60, map[int]string{5: "two"}))
	t.Setenv("TMPDIR", w.Dir("tmp"))
	const fingerprint = "find main one two tmp -type f | sort | xargs cksum; ls tmp"
	defer func() { silent(t, strings.Join(statedir.Names(statedir.Dir(w.State).Temp()), " ")) }()
	before := w.sh("", fingerprint)
	contains(t, said(two.event(agent.ToolFinished, agent.Tool{Writes: []string{"a.txt"}})), "line 5")
	two.lists("a.txt conflict two,one 5")
	if after := w.sh("", fingerprint); after != before || strings.Contains(after, "main/ran") {
		t.Fatalf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestAFileThatOnlyItsFilterChangesIsNoChange(t *testing.T) {
	w := newWorld(t)
	w.sh("main", `git config filter.f.clean 'tr a-z n-za-m'; git config filter.f.smudge 'tr a-z n-za-m'
		echo '*.dat filter=f' > .gitattributes; echo hello | tee x.dat y.dat > docs/z.dat; git add .; git commit -qm filtered`)
	one, two := w.worktree("one"), w.worktree("two")
	for _, name := range []string{"one", "two"} {
		// The files are as old as the index, as they mostly are in a new worktree.
		w.sh(name, `touch -t 202001010000 *.dat docs/z.dat; git status; touch -t 202001010000 "$(git rev-parse --git-path index)"`)
	}
	silent(t, said(one.write("x.dat", "one\n")))
	two.lists()
	contains(t, said(two.write("x.dat", "two\n")), "Your x.dat")
	// A change in that same second still counts.
	w.sh("", "for w in one two; do echo $w > $w/y.dat; touch -t 202001010000 $w/y.dat; done")
	two.lists("x.dat conflict two,one 1", "y.dat conflict two,one 1")
}

func TestWhatGitDoesNotSeeIsNoChange(t *testing.T) {
	w := newWorld(t)
	w.sh("main", "echo '*.log' > .git/info/exclude")
	one, two := w.worktree("one"), w.worktree("two")
	w.sh("one", "git update-index --assume-unchanged a.txt; git update-index --skip-worktree b.txt")
	for _, m := range []member{one, two} {
		silent(t, m.edit("a.txt", 5, m.name)+m.edit("b.txt", 5, m.name)+said(m.write("debug.log", m.name)))
	}
	two.lists()
}

func TestAModelThatHasForgottenIsToldAgain(t *testing.T) {
	w := newWorld(t)
	two, one, guest := w.worktree("two"), w.worktree("one"), w.session("guest", "two")
	one.edit("a.txt", 5, "one")
	guest.edit("b.txt", 5, "guest")
	for context := range 2 {
		w.sessions[0].Context = context
		contains(t, two.edit("a.txt", 5, "two")+two.edit("b.txt", 9, "two"), "both change line 5", "guest works in this same checkout")
		silent(t, two.edit("a.txt", 5, "again")+two.edit("b.txt", 9, "again"))
	}
	contains(t, fmt.Sprint(len(w.notes["one"]), " note"), "1 note")
}

func TestLineEndsAreReadAsGitWould(t *testing.T) {
	for name, setUp := range map[string]string{
		"autocrlf":                     "git config core.autocrlf true",
		"attribute":                    "echo '* text eol=crlf' > .gitattributes; git add .; git commit -qm eol",
		"committed with CRLF":          `awk '{ printf "%s\r\n", $0 }' a.txt > x; mv x a.txt; git commit -qam crlf`,
		"committed with CRLF and auto": `awk '{ printf "%s\r\n", $0 }' a.txt > x; mv x a.txt; git commit -qam crlf; git config core.autocrlf true`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sh("main", setUp)
			one, two := w.worktree("one"), w.worktree("two")
			contains(t, w.sh("two", "cat a.txt"), "\r\n")
			silent(t, two.edit("a.txt", 50, "two")+one.edit("a.txt", 5, "one")+one.run("git commit -qam one")+two.edit("a.txt", 40, "two"))
			two.lists("a.txt merges two,one")
			contains(t, two.edit("a.txt", 5, "two"), "both change line 5.")
		})
	}
}

func TestOddRepositoriesAreComparedLikeAnyOther(t *testing.T) {
	for name, c := range map[string]struct{ init, before, after string }{
		"detached heads": {after: "git -C ../one checkout -q --detach; git -C ../two checkout -q --detach"},
		"packed refs":    {after: "git pack-refs --all; git gc -q"},
		"sha256":         {init: "--object-format=sha256"},
		"shallow":        {before: "git commit -q --allow-empty -m second; cd ..; mv main full; git clone -q --depth 1 file://$PWD/full main"},
		"sparse":         {after: "git -C ../one sparse-checkout set --sparse-index nothing"},
		"underlined":     {before: "printf '=======\\n<<<<<<< x\\n' >> a.txt; git commit -qam markers"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.init)
			w.sh("main", c.before)
			one, two := w.worktree("one"), w.worktree("two")
			one.edit("a.txt", 5, "=======")
			one.run("git commit -qam one")
			w.sh("main", c.after)
			silent(t, two.edit("docs/c.txt", 5, "two")+two.edit("a.txt", 50, "two"))
			contains(t, two.edit("a.txt", 5, "two"), "both change line 5.")
			two.lists("a.txt conflict two,one 5")
		})
	}
}

func TestTheRepositorysAttributesDecideHowAFileMerges(t *testing.T) {
	w := newWorld(t)
	w.sh("main", "echo 'a.txt merge=union' > .gitattributes; git add .; git commit -qm union; echo 'b.txt -merge' > .git/info/attributes")
	one, two := w.worktree("one"), w.worktree("two")
	silent(t, one.edit("a.txt", 5, "one")+one.edit("b.txt", 5, "one")+two.edit("a.txt", 5, "two"))
	contains(t, two.edit("b.txt", 50, "two"), "binary")
}

func TestWhatCannotBeMergedIsNamed(t *testing.T) {
	for name, c := range map[string]struct{ setUp, want string }{
		"unborn":    {"git checkout -q --orphan fresh", "one: its branch has no commit yet"},
		"unrelated": {"git checkout -q --orphan fresh; git commit -qm root", "two against one: their branches have no common ancestor"},
		"rebase":    {"git commit -qam one; (cd ../main; echo x > a.txt; git commit -qam x); ! git rebase main", "one: a rebase is in progress"},
		"merge":     {"git commit -qam one; (cd ../main; echo x > a.txt; git commit -qam x); ! git merge main", "one: a merge is in progress"},
		"damaged":   {"echo junk > ../main/.git/worktrees/one/index", "one: git status failed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			one, two, three := w.worktree("one"), w.worktree("two"), w.worktree("zed")
			one.edit("a.txt", 5, "one")
			w.sh("one", c.setUp)
			silent(t, two.edit("a.txt", 5, "two")+one.edit("b.txt", 5, "one"))
			// The other worktrees are still compared.
			heard := three.edit("a.txt", 5, "three")
			contains(t, heard, "two (on two)")
			lacks(t, heard, "one (")
			survey := two.survey("")
			contains(t, fmt.Sprint(survey.Unchecked, survey.Files), c.want, "a.txt conflict [two zed] [5]")
		})
	}
}

func TestSubmodules(t *testing.T) {
	w := newWorld(t)
	w.sh("", `git clone -q main lib; cd lib; for b in x y; do git checkout -qb $b main; echo $b > f; git add f; git commit -qm $b; done; git checkout -q main
		cd ../main; git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib`)
	one, two, guest := w.worktree("one"), w.worktree("two"), w.session("guest", "one")
	const update = "git -c protocol.file.allow=always submodule -q update --init"
	silent(t, one.run(update)+two.run(update)+one.edit("lib/a.txt", 5, "one"))
	contains(t, guest.edit("lib/a.txt", 9, "guest"), "one works in this same checkout", "a.txt")
	contains(t, guest.asks("git -C lib checkout ."), "one: a.txt")
	silent(t, guest.asks("git stash")+one.run("git -C lib checkout -q origin/x"))
	contains(t, two.run("git -C lib checkout -q origin/y"), "Your lib", "one (on one)", "submodule")
	two.lists("lib conflict two,one")
}

func TestAFolderThatIsNoRepository(t *testing.T) {
	w := newWorld(t)
	w.Dir("plain")
	one, two, runs := w.session("one", "plain"), w.session("two", "plain"), w.fakeGit("")
	silent(t, said(one.write("f", "one"))+said(two.write("f", "two"))+two.run("echo > f")+two.asks("git stash"))
	if _, err := one.tracker().Survey(context.Background(), w.Dir("plain"), ""); !fault.Is(err, fault.NotFound) || runs() > 0 {
		t.Fatal(err, runs())
	}
}

func TestSecretAndLargeFilesAreNotMerged(t *testing.T) {
	w := newWorld(t)
	one, two := w.worktree("one"), w.worktree("two")
	large := strings.Repeat("x", merge.MaxFileSize)
	for _, m := range []member{one, two} {
		silent(t, said(m.write(".env", m.name))+said(m.write("large", large+m.name))+m.run("echo "+m.name+" > old.pem; git add old.pem; git commit -qm key"))
	}
	two.lists("? .env, two against one: it is a secret file", "? large, two against one: it is too large", "? old.pem, two against one: it is a secret file")
}

func TestOnlySoMuchOfAWorktreeIsCopied(t *testing.T) {
	w := newWorld(t)
	one, two := w.worktree("one"), w.worktree("two")
	for i := range merge.MaxTotalSize / merge.MaxFileSize {
		must(t, os.Truncate(w.Write(fmt.Sprint("one/data", i), ""), merge.MaxFileSize))
	}
	w.Write("one/last", "one")
	w.Write("two/last", "two")
	one.lists("? last, one against two: its worktree has too many uncommitted files")
	contains(t, fmt.Sprint(two.survey("lsat").Unchecked, two.survey("data0").Unchecked), "[lsat: no worktree has such a file or folder] []")
}

func TestASurveyNeedsNoStateFolderThatCanBeWritten(t *testing.T) {
	w := newWorld(t)
	w.worktree("one").edit("a.txt", 5, "one")
	w.worktree("two").edit("a.txt", 5, "two")
	w.State = w.Write("no-folder", "")
	member{w, "two", "two"}.lists("a.txt conflict two,one 5")
}

func TestAnOldGitIsNamedAsTheCause(t *testing.T) {
	w := newWorld(t)
	one, two := w.worktree("one"), w.worktree("two")
	w.fakeGit(`[ "$1" != merge-tree ] || { echo 'usage: git merge-tree <base-tree> <branch1> <branch2>' >&2; exit 129; }`)
	silent(t, one.edit("a.txt", 5, "one")+two.edit("a.txt", 5, "two"))
	two.lists("? two against one: merging needs git 2.38 or later")
}

func TestASessionThatSharesNothingIsNotNamedToModels(t *testing.T) {
	w := newWorld(t)
	closed, open, guest := w.worktree("closed"), w.worktree("open"), w.session("guest", "closed")
	w.sessions[0].SharesFiles = false
	closed.edit("a.txt", 5, "closed")
	for _, reply := range []agent.Reply{open.write("a.txt", "open"), guest.write("a.txt", "guest")} {
		lacks(t, strings.Join(reply.Context, ""), "session closed")
		contains(t, strings.Join(reply.Notices, ""), "closed", "a.txt")
	}
	contains(t, guest.asks("git stash"), "closed: 1 file.")
	guest.leave()
	open.lists("? closed: it shares neither its activity nor its editor")

	w.notes = map[string][]string{}
	open.edit("b.txt", 5, "open")
	contains(t, closed.edit("b.txt", 5, "closed"), "Your b.txt")
	silent(t, strings.Join(w.notes["open"], ""))
	person := open.tracker()
	person.ForPerson = true
	survey, err := person.Survey(context.Background(), w.Dir("open"), "../closed/b.txt")
	contains(t, fmt.Sprint(len(survey.Files), survey, err), "1 {[{b.txt conflict [open closed] [5]", "<nil>")
}

func TestAConflictThatIsMendedByHandGoes(t *testing.T) {
	w := newWorld(t)
	one, two := w.worktree("one"), w.worktree("two")
	one.edit("a.txt", 5, "one")
	two.edit("a.txt", 5, "two")
	runs := w.fakeGit("")
	one.tracker().Recheck(context.Background())
	contains(t, fmt.Sprint(one.conflicts(), runs()), "[a.txt] 0")
	time.Sleep(clockLag)
	w.sh("two", "git checkout a.txt")
	one.tracker().Recheck(context.Background())
	contains(t, fmt.Sprint(one.conflicts(), two.conflicts()), "[] []")

	contains(t, two.edit("a.txt", 5, "two"), "line 5")
	silent(t, one.run("git checkout -q a.txt"))
	contains(t, fmt.Sprint(one.conflicts(), two.conflicts()), "[] []")
}

func TestGitRunsOnlyWhereItMust(t *testing.T) {
	w := newWorld(t)
	one := w.worktree("one")
	w.sh("", "git clone -q main elsewhere")
	w.session("stranger", "elsewhere")
	runs := w.fakeGit("")
	silent(t, one.edit("a.txt", 5, "one")+one.run("echo x >> b.txt; git commit -qam one")+one.asks("git reset --hard"))
	contains(t, fmt.Sprint(runs(), " alone"), "0 alone")

	for _, name := range []string{"two", "three", "four"} {
		w.worktree(name)
	}
	one.write("docs/new", "")
	before := runs()
	silent(t, one.edit("a.txt", 6, "one")+said(one.write("docs/newer", ""))+one.run("git log | head -1; ls"))
	if got := runs() - before; got != 2 {
		t.Fatalf("two edits that meet no peer's change ran git %d times", got)
	}
}

func TestAKnownConflictIsNotMergedAgainAfterEachCommand(t *testing.T) {
	w := newWorld(t)
	one, two := w.worktree("one"), w.worktree("two")
	one.edit("a.txt", 5, "one")
	w.Write("two/a.txt", numbered("a.txt", 60, map[int]string{5: "by hand"}))
	two.lists("a.txt conflict two,one 5")
	contains(t, two.run("touch -c none"), "both change line 5")
	merges := w.Write("merges", "")
	w.fakeGit(`[ "$1" != merge-tree ] || echo merged >> ` + merges)
	silent(t, two.run("touch -c none")+w.sh("", "cat merges"))
}

func TestAGitThatFailsOrHangsCostsOneWait(t *testing.T) {
	w := newWorld(t)
	one, two, guest := w.worktree("one"), w.worktree("two"), w.session("guest", "one")
	one.edit("a.txt", 5, "one")
	w.fakeGit("echo broken >&2; exit 128")
	silent(t, two.edit("a.txt", 5, "two"))
	reply := guest.begin("git stash")
	contains(t, string(reply.Decision)+"|"+said(reply), "|bridge could not check whether `git stash`", "broken")
	silent(t, string(reply.Decision))
	two.lists("? guest, one: git config failed: broken", "? two: git config failed: broken")

	runs := w.fakeGit("sleep 1000")
	silent(t, two.edit("a.txt", 5, "again"))
	waited := runs()
	if silent(t, two.edit("a.txt", 5, "and again")); waited == 0 || runs() != waited {
		t.Fatalf("git ran %d times, and then %d", waited, runs())
	}
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	survey, err := two.tracker().Survey(ctx, w.Dir("two"), "")
	contains(t, fmt.Sprint(survey.Unchecked, err), "two: git took too long] <nil>")
}
