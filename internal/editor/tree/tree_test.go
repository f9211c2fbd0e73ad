package tree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"session-bridge/internal/editor/tree"
	"session-bridge/internal/testbed"
)

func TestWalkIgnoresWhatGitIgnores(t *testing.T) {
	bed := testbed.New(t)
	root := bed.Dir("repo")
	git := func(folder string, args ...string) string {
		return bed.Run(bed.Command(folder, "git", args...)).Exits(0).Stdout
	}
	git(root, "init", "--quiet")
	userFile := bed.Write("home/.config/git/ignore", "*.swp\n")
	bed.Write("repo/.git/info/exclude", "private\n")
	bed.Write("repo/.gitignore", "# logs\r\n*.log\r\n!keep.log\n/top.txt\nbuild/\ndoc/**/*.tmp\ncache/**\n!cache/kept\n\\#hash\n{a,b}.txt\nfile[0-9].txt\ntrailing  \n")
	bed.Write("repo/sub/.gitignore", "!debug.log\n/only-here\n")
	for _, folder := range []string{"", "sub", "sub/deep", "build", "sub/build", "doc", "doc/x/y", "cache"} {
		for _, name := range strings.Fields("a.txt {a,b}.txt top.txt debug.log keep.log n.tmp kept #hash file1.txt filex.txt only-here private x.swp trailing") {
			bed.Write(filepath.Join(root, folder, name), "")
		}
	}
	bed.Write("repo/doc/build", "a file, and so no match for build/")
	for _, start := range []string{root, filepath.Join(root, "sub"), filepath.Join(root, "sub/deep")} {
		want := strings.Fields(git(start, "ls-files", "--others", "--exclude-standard"))
		files, err := tree.Walk(t.Context(), start, tree.Filter{UserIgnoreFile: userFile})
		testbed.Must(t, err)
		for i := range files {
			files[i] = strings.TrimPrefix(files[i], start+"/")
		}
		if slices.Sort(files); len(want) == 0 || !slices.Equal(files, want) {
			t.Errorf("from %s:\ngot  %q\nwant %q", start, files, want)
		}
	}
}

func TestTrackerSeesEveryWriteThatHasReturned(t *testing.T) {
	for _, poll := range []bool{false, true} {
		t.Run(fmt.Sprint("poll=", poll), func(t *testing.T) {
			bed := testbed.New(t)
			root := bed.Dir("repo")
			tracker, mark := tree.NewTracker([]string{root}, poll), tree.Mark(0)
			defer tracker.Close()
			expect := func(want ...string) {
				t.Helper()
				testbed.Must(t, tracker.Refresh(t.Context()))
				var changes []tree.Change
				var got []string
				changes, mark = tracker.Since(mark)
				for _, change := range changes {
					sign := map[[2]bool]string{{true, false}: "+", {false, false}: "~", {false, true}: "-"}[[2]bool{change.New, change.Gone}]
					got = append(got, sign+strings.TrimPrefix(change.Path, root+"/"))
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Fatalf("got %q, want %q", got, want)
				}
			}
			bed.Write("repo/a.go", "1")
			bed.Write("repo/node_modules/x.js", "1")
			expect("+a.go")
			expect()
			bed.Write("repo/a.go", "22")
			bed.Write("repo/new/deep/b.go", "1")
			expect("+new/deep/b.go", "~a.go")
			testbed.Must(t, os.Rename(root+"/new", root+"/moved"))
			expect("+moved/deep/b.go", "-new/deep/b.go")
			bed.Write("repo/moved/deep/b.go", "22")
			expect("~moved/deep/b.go")
			testbed.Must(t, os.RemoveAll(root+"/moved"))
			bed.Write("repo/moved/deep/c.go", "1")
			expect("+moved/deep/c.go", "-moved/deep/b.go")
			bed.Write("repo/moved/deep/c.go", "22")
			expect("~moved/deep/c.go")
		})
	}
}

func TestAGlobWithTooManyCombinationsIsRefused(t *testing.T) {
	for glob, want := range map[string]bool{
		"src/**/*.{ts,tsx}": false,
		"{a,b,c}/{d,{e,f}}/*.{" + strings.Repeat("x,", 40) + "y}": false,
		strings.Repeat("{a,a}", 30) + "b":                         true,
		"{" + strings.Repeat("{,a}", 30) + "}b":                   true,
		strings.Repeat("{[}],a}", 30) + "b":                       true,
		strings.Repeat("a", 3000):                                 true,
	} {
		if got := tree.TooComplex(glob); got != want {
			t.Errorf("TooComplex(%.40q) = %v", glob, got)
		}
	}
}
