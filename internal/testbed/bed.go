// Package testbed runs real programs for tests, in a scratch HOME and an
// environment built from nothing.
package testbed

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/statedir"
)

// Patience bounds every wait. It is generous because it only matters in a failing test.
const Patience = 60 * time.Second

// Bed is one user's scratch machine.
type Bed struct {
	T testing.TB
	// Root holds everything. Its path is short, so that sockets fit under it.
	Root string
	Home string
	// State is where bridge keeps its state by default.
	State string

	env []string
}

// New makes a Bed that is removed when the test ends.
func New(t testing.TB) *Bed {
	t.Helper()
	root, err := os.MkdirTemp("/tmp", "bed")
	Must(t, err)
	return NewAt(t, root)
}

// NewAt is New in a folder of the caller's choice, which must exist.
func NewAt(t testing.TB, root string) *Bed {
	t.Helper()
	// Under nohup, children would inherit an ignored hang-up. One that is caught, they get afresh.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err := filepath.EvalSymlinks(root)
	Must(t, err)
	bed := &Bed{T: t, Root: root}
	bed.Home = bed.Dir("home")
	bed.State = filepath.Join(bed.Home, ".claude", "session-bridge")
	bed.env = []string{
		"PATH=" + filepath.Join(Checkout(), ".tools", "bin") + ":/usr/local/bin:/usr/bin:/bin",
		"HOME=" + bed.Home,
		"TMPDIR=" + bed.Dir("tmp"),
		"XDG_RUNTIME_DIR=" + bed.Dir("run"),
		"SHELL=/bin/bash", "TERM=xterm-256color", "LANG=C.UTF-8",
		// A race must fail the process that has it, which must not linger at exit.
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	return bed
}

// Dir makes a folder under Root and returns its path.
func (b *Bed) Dir(name string) string {
	b.T.Helper()
	path := filepath.Join(b.Root, name)
	Must(b.T, os.MkdirAll(path, 0o700))
	return path
}

// Write makes a file and its folder. A relative path is under Root. It returns the path.
func (b *Bed) Write(path, content string) string {
	b.T.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.Root, path)
	}
	Must(b.T, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(b.T, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Setenv sets a variable for every process that starts afterwards.
func (b *Bed) Setenv(key, value string) {
	b.Unsetenv(key)
	b.env = append(b.env, key+"="+value)
}

// Unsetenv removes a variable for every process that starts afterwards.
func (b *Bed) Unsetenv(key string) {
	b.env = slices.DeleteFunc(b.env, func(entry string) bool { return strings.HasPrefix(entry, key+"=") })
}

// Getenv returns one of the Bed's variables.
func (b *Bed) Getenv(key string) string {
	for _, entry := range b.env {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// Env returns the whole environment, followed by extra KEY=VALUE entries.
func (b *Bed) Env(extra ...string) []string { return slices.Concat(b.env, extra) }

// Command prepares a program in the Bed's environment. It is killed when the test ends.
func (b *Bed) Command(dir, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithCancel(context.Background())
	b.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, b.Env(), 5*time.Second
	return cmd
}

// Result is how a process ended.
type Result struct {
	Stdout, Stderr string
	// Code is -1 for a process that a signal ended.
	Code int

	t testing.TB
}

// Run runs a prepared command to its end.
func (b *Bed) Run(cmd *exec.Cmd) Result {
	b.T.Helper()
	return b.Start(cmd).Wait()
}

// Bridge runs the built binary in dir.
func (b *Bed) Bridge(dir string, args ...string) Result {
	b.T.Helper()
	return b.Run(b.Command(dir, Binary(b.T), args...))
}

// Exits fails the test unless the process had that exit code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("exit %d, want %d\nstdout: %.2000s\nstderr: %.2000s", r.Code, code, r.Stdout, r.Stderr)
	}
	return r
}

// JSON decodes stdout into value.
func (r Result) JSON(value any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), value); err != nil {
		r.t.Fatalf("%v\nstdout: %.2000s\nstderr: %.2000s", err, r.Stdout, r.Stderr)
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test unless text has every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("missing %q in:\n%.4000s", part, text)
		}
	}
}

// Lacks fails the test if text has any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("unwanted %q in:\n%.4000s", part, text)
		}
	}
}

// Eventually waits until the condition holds, and fails the test after Patience.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// AwaitDialogRecord waits until a hook has recorded the dialog about this call of one of our tools. Claude Code shows
// the dialog while that hook still runs, and a yes that overtakes it makes the server ask again.
func (b *Bed) AwaitDialogRecord(tool string, args Args) {
	b.T.Helper()
	arguments, err := json.Marshal(args)
	Must(b.T, err)
	Eventually(b.T, "the dialog to be recorded", func() bool {
		marks, _ := filepath.Glob(filepath.Join(b.State, "clients", "*", "dialogs", statedir.Digest(tool+string(arguments))))
		return len(marks) > 0
	})
}

func exitCode(t testing.TB, err error) int {
	t.Helper()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if !errors.Is(err, exec.ErrWaitDelay) {
		Must(t, err)
	}
	return 0
}
