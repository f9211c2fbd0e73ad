package overlap

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"session-bridge/internal/agent"
)

// randomWork changes one worktree's files as an agent might.
type randomWork struct {
	member
	*rand.Rand
}

func (r randomWork) files() []string {
	return slices.DeleteFunc(distinct(strings.Fields(r.sh(r.folder, "git ls-files -co"))), func(file string) bool {
		return !isPlainFile(filepath.Join(r.Root, r.folder), file)
	})
}

// change makes one random change, and returns the files that it has written or removed.
func (r randomWork) change() []string {
	files, root := r.files(), filepath.Join(r.Root, r.folder)
	fresh := []string{"n.txt", "m.txt", "docs/n.txt", "sub/n.txt"}[r.IntN(4)]
	if len(files) == 0 || r.IntN(10) == 0 {
		r.Write(filepath.Join(root, fresh), numbered(fresh, 12, map[int]string{1 + r.IntN(2): "new"}))
		return []string{fresh}
	}
	file := files[r.IntN(len(files))]
	path := filepath.Join(root, file)
	data, err := os.ReadFile(path)
	must(r.t, err)
	lines := strings.SplitAfter(string(data), "\n")
	// Few words and few places make equal, adjacent and ambiguous changes likely.
	at, words := r.IntN(min(len(lines), 10)), []string{"x\n", "y\n", "}\n", "\n"}[r.IntN(4)]
	switch r.IntN(14) {
	case 0:
		must(r.t, os.Remove(path))
		return []string{file}
	case 1, 2:
		must(r.t, os.Remove(path))
		r.Write(filepath.Join(root, fresh), string(data))
		return []string{file, fresh}
	case 3:
		lines[at] = "\x00" + words
	case 4, 5:
		lines = slices.Delete(lines, at, at+1)
	case 6, 7:
		lines = slices.Insert(lines, at, words)
	default:
		lines[at] = words
	}
	r.Write(path, strings.Join(lines, ""))
	return []string{file}
}

// mergeTree commits what two worktrees hold, without changing them, and returns the files in which git's merge conflicts.
func (w *world) mergeTree(a, b string) (conflicted []string, conflicts bool) {
	const commit = `export GIT_INDEX_FILE="$TMPDIR/index"; rm -f "$GIT_INDEX_FILE"; git add -A; git commit-tree -p HEAD -m all $(git write-tree)`
	cmd := exec.Command("git", "merge-tree", "--write-tree", "--name-only", "--no-messages", strings.TrimSpace(w.sh(a, commit)), strings.TrimSpace(w.sh(b, commit)))
	cmd.Dir, cmd.Env = w.Dir(a), w.Env()
	output, _ := cmd.Output()
	if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 {
		w.t.Fatal("git merge-tree exits ", code)
	}
	return strings.Fields(string(output))[1:], cmd.ProcessState.ExitCode() == 1
}

// TestWeSayConflictExactlyWhenGitDoes checks both the hooks, step by step, and the survey. OVERLAP_SEEDS sets how many
// histories it tries.
func TestWeSayConflictExactlyWhenGitDoes(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("OVERLAP_SEEDS"))
	if err != nil {
		seeds = 13
	}
	outcomes := map[bool]int{}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, random := newWorld(t), rand.New(rand.NewPCG(uint64(seed), 1))
			sides := []randomWork{{w.worktree("one"), random}, {w.worktree("two"), random}}
			for step := range 8 {
				side := sides[random.IntN(2)]
				side.event(agent.ToolFinished, agent.Tool{Writes: side.change()})
				const commit = "git add -A; git commit -q --allow-empty -m step"
				switch random.IntN(8) {
				case 0, 1:
					side.run(commit)
				case 2:
					side.run("git add -A; git reset -q")
				case 3:
					// Each takes the other's last commit, which leaves two merge bases.
					heads := []string{sides[1].commitAll(commit), sides[0].commitAll(commit)}
					for i, side := range sides {
						side.run("git merge -q --no-ff -m merge -X ours " + heads[i] + " || git merge --abort")
					}
				}
				conflicted, want := w.mergeTree("one", "two")
				outcomes[want]++
				if got := sides[0].conflicts(); (len(got) > 0) != want {
					t.Fatalf("after step %d, by %s, the hooks have %q, and git %q:\n%s", step, side.name, got, conflicted,
						w.sh("one", "git log --all --graph --name-status --format=%D; git status -sb; git -C ../two status -sb"))
				}
				if step%4 == 3 {
					sides[0].agreesWith(conflicted, want)
				}
			}
		})
	}
	if t.Log("conflicts or not: ", outcomes); len(outcomes) == 1 && seeds > 1 {
		t.Fatal("all histories end alike")
	}
}

func (r randomWork) commitAll(line string) string {
	r.run(line)
	return strings.TrimSpace(r.sh(r.folder, "git rev-parse HEAD"))
}

// agreesWith checks the survey against git's conflicted files. Git may name a renamed file otherwise.
func (m member) agreesWith(conflicted []string, want bool) {
	m.t.Helper()
	survey, moved := m.survey(""), false
	var got []string
	for _, file := range survey.Files {
		if file.Kind == Conflicting {
			got, moved = append(got, file.File), moved || strings.Contains(fmt.Sprint(file.Collisions), "has it as") || strings.Contains(fmt.Sprint(file.Collisions), "move")
		}
	}
	if (len(got) > 0) != want || len(survey.Unchecked) > 0 || (!moved && !slices.Equal(got, conflicted)) {
		m.t.Fatalf("the survey has %+v, and git %q", survey, conflicted)
	}
}
