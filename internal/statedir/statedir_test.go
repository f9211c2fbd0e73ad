package statedir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFindReadsTheFormatAsEditorsSaveIt(t *testing.T) {
	for content, want := range map[string]fault.Code{
		"1\n": "", "\ufeff1\r\n": "", "2\n": NewerFormat, "": fault.Failed, "one": fault.Failed,
	} {
		folder := t.TempDir()
		must(t, os.WriteFile(filepath.Join(folder, "format"), []byte(content), FileMode))
		dir, err := Find(func(key string) string { return map[string]string{"BRIDGE_DIR": folder}[key] })
		if string(dir) != folder || (err == nil) != (want == "") || (err != nil && !fault.Is(err, want)) {
			t.Errorf("format %q: %s, %v, want the code %q", content, dir, err, want)
		}
	}
	if _, err := Find(func(string) string { return "" }); err == nil {
		t.Error("a state folder was found without HOME")
	}
}

func TestAReaderSeesAWholeFileOrNone(t *testing.T) {
	dir := Dir(t.TempDir())
	path := dir.Session("abc", "deep", "file")
	var writers sync.WaitGroup
	for _, letter := range []byte("ab") {
		writers.Go(func() {
			for range 50 {
				if err := dir.Write(path, bytes.Repeat([]byte{letter}, 50_000)); err != nil {
					t.Error(err)
				}
				if data, err := ReadFile(path, 50_000); err != nil || bytes.Count(data, data[:1]) != 50_000 {
					t.Errorf("read a mixed or short file of %d bytes: %v", len(data), err)
				}
			}
		})
	}
	writers.Wait()
	for path, want := range map[string]fs.FileMode{path: FileMode, filepath.Dir(path): DirMode} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s is not private: %v, %v", path, info, err)
		}
	}
	if left := Names(dir.Temp()); len(left) > 0 {
		t.Errorf("temporary files are left: %q", left)
	}
}

func TestReadFileRefusesAllButSmallRegularFiles(t *testing.T) {
	folder := t.TempDir()
	must(t, os.WriteFile(folder+"/large", make([]byte, 11), FileMode))
	must(t, os.WriteFile(folder+"/small", make([]byte, 10), FileMode))
	must(t, os.Symlink("small", folder+"/link"))
	must(t, syscall.Mkfifo(folder+"/fifo", FileMode))
	for _, name := range []string{"large", "link", "fifo", "."} {
		if _, err := ReadFile(folder+"/"+name, 10); !errors.Is(err, ErrUnfit) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if data, err := ReadFile(folder+"/small", 10); err != nil || len(data) != 10 {
		t.Errorf("a file at the limit: %d bytes, %v", len(data), err)
	}
	if _, err := ReadFile(folder+"/small/below", 10); !Missing(err) {
		t.Errorf("a path below a file: %v", err)
	}
}

func TestBothWaysOfListingAgree(t *testing.T) {
	folder := t.TempDir()
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprintf("%03d-%s", i, strings.Repeat("n", 60)))
		must(t, Touch(filepath.Join(folder, want[i])))
	}
	for _, list := range []func(string) ([]string, error){List, func(folder string) ([]string, error) { return listPortably(folder, math.MaxInt) }} {
		if names, err := list(folder); err != nil || !slices.Equal(slices.Sorted(slices.Values(names)), want) {
			t.Errorf("listed %d of %d names: %v", len(names), len(want), err)
		}
		if _, err := list(filepath.Join(folder, want[0])); !Missing(err) {
			t.Errorf("listing a file: %v", err)
		}
	}
}

func TestMovingAFileThatHasGoneMakesNoFolder(t *testing.T) {
	dir := Dir(t.TempDir())
	if err := Move(dir.Temp("gone"), dir.Session("stopped", "inbox", "m")); !errors.Is(err, ErrGone) || Exists(dir.Sessions()) {
		t.Errorf("%v, and the folder exists: %v", err, Exists(dir.Sessions()))
	}
}

func TestQuarantineKeepsTheFileAndTheReasonUntilPruned(t *testing.T) {
	dir := Dir(t.TempDir())
	path := dir.Session("abc", "inbox", strings.Repeat("n", 250))
	must(t, dir.Write(path, []byte("{")))
	aside, err := dir.Quarantine("abc", path, "it is no JSON")
	must(t, err)
	if listed := dir.Quarantined(""); Exists(path) || ReadLine(aside.Path) != "{" || !slices.Equal(listed, []SetAside{aside}) {
		t.Errorf("set aside as %+v, and listed as %+v", aside, listed)
	}
	folder := dir.QuarantineFolder("abc")
	if kept, left := RemoveOlder(folder, time.Now().Add(-time.Hour)), RemoveOlder(folder, time.Now().Add(time.Hour)); kept != 2 || left != 0 {
		t.Errorf("%d files were kept while new, and %d once old", kept, left)
	}
}

func TestExplainNamesWhatToDo(t *testing.T) {
	for cause, hint := range map[error]string{syscall.EROFS: "sandbox", syscall.EACCES: "owner", syscall.ENOSPC: "Free some space"} {
		err := Dir("/state").Explain(&fs.PathError{Op: "open", Path: "/state/x", Err: cause})
		if !errors.Is(err, cause) || !strings.Contains(fault.From(err).Hint, hint) {
			t.Errorf("%v: %+v", cause, err)
		}
	}
}

func TestSafeNameKeepsAnIDInsideItsFolder(t *testing.T) {
	for id, want := range map[string]bool{
		"msg-01.a_B": true, "": false, "..": false, ".hidden": false, "a/b": false, "a b": false, "é": false, strings.Repeat("a", 101): false,
	} {
		if SafeName(id) != want {
			t.Errorf("SafeName(%q) is %v", id, !want)
		}
	}
}

// Released processes find each other's index entries by this value.
func TestDigestIsPartOfTheFormat(t *testing.T) {
	if got := Digest("abc"); got != "ba7816bf8f01cfea414140de" {
		t.Error(got)
	}
}

func TestSomeNamesStopsAtItsLimit(t *testing.T) {
	folder := t.TempDir()
	if names, err := listPortably(folder, 5); len(names) != 0 || err != nil {
		t.Fatalf("an empty folder lists as %v, %v", names, err)
	}
	// These take more than one read of the folder.
	const files = 300
	for i := range files {
		if err := Touch(filepath.Join(folder, fmt.Sprintf("%040d", i))); err != nil {
			t.Fatal(err)
		}
	}
	for _, most := range []int{1, 200, files, files + 1} {
		portable, err := listPortably(folder, most)
		if got, want := len(SomeNames(folder, most)), min(most, files); got != want || len(portable) != want || err != nil {
			t.Errorf("at most %d names are %d, and portably %d (%v)", most, got, len(portable), err)
		}
	}
}
