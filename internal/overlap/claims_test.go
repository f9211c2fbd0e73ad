package overlap

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/statedir"
)

func TestAPeersUncommittedChangeIsToldOnce(t *testing.T) {
	w := newWorld(t)
	must(t, os.Symlink("main", w.Root+"/link"))
	one, two := w.session("one", "main"), w.session("two", "link/docs")
	silent(t, one.edit("a.txt", 5, "one")+two.edit("../b.txt", 5, "two"))
	two.lists()
	contains(t, two.edit("../a.txt", 50, "two"), "one works in this same checkout", "uncommitted changes in a.txt")
	silent(t, two.edit("../a.txt", 51, "two"))
	contains(t, one.run("echo one >> a.txt"), "two works in this same checkout")
	two.lists("a.txt same-checkout one,two")

	w.sh("main", "git commit -qam all")
	silent(t, two.edit("../a.txt", 52, "two"))
	two.lists()
	w.sh("main", "git checkout .")
	silent(t, one.edit("a.txt", 6, "one"))
	one.leave()
	silent(t, two.edit("../a.txt", 53, "two")+two.asks("git stash"))
}

func TestACommittedChangeIsNoLongerAPeers(t *testing.T) {
	w := newWorld(t)
	one, two := w.session("one", "main"), w.session("two", "main")
	one.edit("a.txt", 5, "one")
	w.sh("main", "git commit -qam one; echo the user >> a.txt")
	silent(t, two.asks("git stash")+two.edit("a.txt", 9, "two"))
}

func TestAnUnbornBranchHasOwnersToo(t *testing.T) {
	w := newWorld(t)
	w.sh("", "git init -q fresh")
	one, two := w.session("one", "fresh"), w.session("two", "fresh")
	one.run("echo one > f")
	contains(t, two.asks("git add -A"), "one: f.")
	contains(t, said(two.write("f", "two")), "one works in this same checkout")
	two.lists("f same-checkout one,two")
}

func TestAShellsChangesGoToTheCommandThatMadeThem(t *testing.T) {
	w := newWorld(t)
	one := w.session("one", "main")
	owned := func(m member) string {
		return strings.ReplaceAll(strings.Join(distinct(w.changed[m.name]), " "), w.Root+"/main/", "")
	}
	w.Write("main/before", "the user's")
	one.run("echo x >> a.txt; mv docs/c.txt docs/d.txt")
	time.Sleep(clockLag)
	w.Write("main/after", "the user's")
	silent(t, owned(one))

	// What it did alone comes to light when that matters.
	two := w.session("two", "main")
	contains(t, two.edit("a.txt", 1, "two"), "one works in this same checkout")
	contains(t, "<"+owned(one)+">", "<a.txt docs/c.txt docs/d.txt>")

	// A long command gets neither a peer's edits nor the changes of its short commands, nor what is only rewritten.
	one.begin("make")
	time.Sleep(20 * clockLag)
	two.write("edited", "two")
	two.run("echo two > short")
	w.sh("main", "cp edited x; mv x edited; echo one > built")
	silent(t, one.end("make"))
	contains(t, "<"+owned(one)+"> <"+owned(two)+">", "<a.txt built docs/c.txt docs/d.txt> <a.txt edited short>")
}

func TestOurOwnEditToolsAreCheckedWhenTheirCallEnds(t *testing.T) {
	w := newWorld(t)
	one, two := w.session("one", "main"), w.session("two", "main")
	one.edit("a.txt", 5, "one")
	two.tracker().NoteEdit(context.Background(), []string{w.Write("main/a.txt", "two")})
	contains(t, said(two.event(agent.ToolFinished, agent.Tool{Own: "edit_apply"})), "one works in this same checkout")
}

func TestARecordIsBoundedAndMayBeDamaged(t *testing.T) {
	w := newWorld(t)
	one, two := w.session("one", "main"), w.session("two", "main")
	w.Write(recordPath(statedir.Dir(w.State), "one"), fmt.Sprintf(`{"claims":{%q:{"b.txt":null},"/gone":null}}`, w.Root+"/main"))
	w.Write(recordPath(statedir.Dir(w.State), "two"), `{"runs":`)
	one.edit("a.txt", 5, "one")
	contains(t, two.asks("git stash"), "one: a.txt.")
	one.run(fmt.Sprintf("mkdir out; cd out; seq %d | xargs touch", MaxClaims+10))
	claims := one.tracker().record("one").Claims[w.Root+"/main"]
	if len(claims) != MaxClaims || claims["a.txt"] == nil {
		t.Fatal(len(claims), claims["a.txt"])
	}
}
