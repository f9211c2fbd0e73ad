package release

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/filelock"
	"session-bridge/internal/testbed"
)

// storedRoot is where a kept state folder was written, and where it is put back:
// its manifests, indexes and journals hold absolute paths.
const storedRoot = "/tmp/bridge-stored"

// stored is what answers.json says of one release's files.
type stored struct {
	// EmptyFolders are those that git can't keep.
	EmptyFolders []string `json:"emptyFolders"`
	Steps        []step   `json:"steps"`
}

// step is a command, and what the release printed for it with --json.
type step struct {
	Folder string   `json:"folder"`
	Env    []string `json:"env,omitempty"`
	Args   []string `json:"args"`
	JSON   any      `json:"json"`
}

func (s step) run(bed *testbed.Bed) (printed any) {
	bed.T.Helper()
	cmd := bed.Command(bed.Dir(s.Folder), testbed.Binary(bed.T), append(s.Args, "--json")...)
	cmd.Env = bed.Env(s.Env...)
	bed.Run(cmd).Exits(0).JSON(&printed)
	return printed
}

// storedBed is an empty Bed at storedRoot, which one test on the machine has at a time.
func storedBed(t *testing.T) *testbed.Bed {
	t.Helper()
	if real, _ := filepath.EvalSymlinks(filepath.Dir(storedRoot)); real != filepath.Dir(storedRoot) {
		testbed.Unavailable(t, filepath.Dir(storedRoot)+" is a link here")
	}
	lock, err := filelock.Wait(t.Context(), fmt.Sprint(storedRoot, ".", os.Getuid(), ".lock"), "stored")
	testbed.Must(t, err)
	t.Cleanup(lock.Release)
	testbed.Must(t, os.RemoveAll(storedRoot))
	testbed.Must(t, os.Mkdir(storedRoot, 0o700))
	bed := testbed.NewAt(t, storedRoot)
	bed.State = filepath.Join(storedRoot, "state")
	bed.Setenv("BRIDGE_DIR", bed.State)
	return bed
}

func restore(t *testing.T, release string, emptyFolders []string) *testbed.Bed {
	t.Helper()
	bed, files := storedBed(t), os.DirFS(filepath.Join(release, "files"))
	for _, folder := range emptyFolders {
		bed.Dir(folder)
	}
	testbed.Must(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		bed.Write(path, string(data))
		return err
	}))
	return bed
}

// lost lists what a script that relied on old would miss in now. New keys are no loss.
func lost(path string, old, now any) (missing []string) {
	switch old := old.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for key, value := range old {
			if inner, present := object[key]; present {
				missing = append(missing, lost(path+"."+key, value, inner)...)
			} else {
				missing = append(missing, path+"."+key+" is gone")
			}
		}
	case []any:
		list, isList := now.([]any)
		if !isList || len(list) != len(old) {
			return []string{fmt.Sprintf("%s had %d items, and is now %v", path, len(old), now)}
		}
		for i := range old {
			missing = append(missing, lost(fmt.Sprintf("%s[%d]", path, i), old[i], list[i])...)
		}
	default:
		if old != now {
			return []string{fmt.Sprintf("%s was %v, and is now %v", path, old, now)}
		}
	}
	return missing
}

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	releases, _ := filepath.Glob("testdata/stored/*")
	if len(releases) == 0 {
		t.Fatal("no release's state folder is kept")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			var kept stored
			data, err := os.ReadFile(filepath.Join(release, "answers.json"))
			testbed.Must(t, err)
			testbed.Must(t, json.Unmarshal(data, &kept))
			bed := restore(t, release, kept.EmptyFolders)
			for _, step := range kept.Steps {
				for _, loss := range lost("", step.JSON, step.run(bed)) {
					t.Errorf("bridge %s: %s", strings.Join(step.Args, " "), loss)
				}
			}

			// An old question can still be answered, and an old edit has been taken back.
			var library struct{ UnansweredIDs []string }
			bed.Bridge(bed.Dir("library"), "status", "--json").Exits(0).JSON(&library)
			bed.Bridge(bed.Dir("library"), "reply", library.UnansweredIDs[0], "At last.").Exits(0)
			testbed.Contains(t, bed.Bridge(bed.Dir("app"), "wait", library.UnansweredIDs[0]).Exits(0).Stdout, "At last.")
			notes, _ := os.ReadFile(bed.Dir("app") + "/notes.txt")
			testbed.Contains(t, string(notes), "before the edit")
		})
	}
}
