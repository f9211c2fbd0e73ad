package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"session-bridge/internal/testbed"
)

// TestScripts runs the built binary as a user would. Beside testscript's own commands there are:
//
//	exits CODE ARGS…   runs bridge, which must exit with that code
//	json PATH VALUE    the last stdout is JSON with that value at a dotted path; len is a length
//	keep NAME PATH     sets a variable to such a value
//	until REGEXP ARGS… repeats bridge until its stdout matches
//	repeat FILE N TEXT writes a Go-quoted text N times
func TestScripts(t *testing.T) {
	binary := testbed.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			work, err := filepath.EvalSymlinks(env.WorkDir)
			env.Cd = work
			env.Vars = []string{
				"WORK=" + work, "HOME=" + work + "/home", "STATE=" + work + "/home/.claude/session-bridge", "TMPDIR=" + work,
				"PATH=" + filepath.Dir(binary) + ":/usr/bin:/bin", "GORACE=halt_on_error=1 atexit_sleep_ms=0", "$=$",
			}
			for _, folder := range []string{"home", "app", "lib", "ops"} {
				err = errors.Join(err, os.MkdirAll(filepath.Join(work, folder), 0o700))
			}
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "until": until, "repeat": repeat,
			"json": func(ts *testscript.TestScript, negated bool, args []string) {
				if got := valueAt(ts, args[0]); (got == args[1]) == negated {
					ts.Fatalf("%s is %q", args[0], got)
				}
			},
			"keep": func(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], valueAt(ts, args[1])) },
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("bridge", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

func until(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	for deadline := time.Now().Add(testbed.Patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _ = ts.Exec("bridge", args[1:]...); pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("gave up waiting for %s", args[0])
}

func repeat(ts *testscript.TestScript, _ bool, args []string) {
	times, err := strconv.Atoi(args[1])
	ts.Check(err)
	text, err := strconv.Unquote(`"` + args[2] + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Repeat(text, times)), 0o600))
}

func valueAt(ts *testscript.TestScript, path string) string {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(path, ".") {
		list, isList := value.([]any)
		object, _ := value.(map[string]any)
		index, err := strconv.Atoi(key)
		if inner, ok := object[key]; ok {
			value = inner
		} else if isList && key == "len" {
			value = len(list)
		} else if isList && err == nil && index < len(list) {
			value = list[index]
		} else {
			ts.Fatalf("there is no %s in %s", key, path)
		}
	}
	return fmt.Sprint(value)
}
