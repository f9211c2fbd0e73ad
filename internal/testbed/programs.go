package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"session-bridge/internal/filelock"
)

// Checkout is the repository's root, which is also the plugin's.
func Checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Program returns the path of a real program, from .tools/bin or else PATH.
// Without it the test is skipped, or fails if CI=true.
func Program(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
	for _, candidate := range []string{filepath.Join(Checkout(), ".tools", "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
		if name == "claude" {
			break // The tests pin the client's version, and leave the user's own alone.
		}
	}
	Unavailable(t, name+" is missing; `make test` fetches it")
	return ""
}

// Slow leaves the test out of `make test-short`, as Program does.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// Unavailable skips the test for want of something real, or fails it if CI=true.
func Unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Binary returns the path of bridge, built from this checkout, with the race
// detector if the test has it.
func Binary(t testing.TB) string {
	t.Helper()
	return filepath.Join(PluginDir(t), "build", "bridge")
}

// PluginDir returns a copy of the checkout's plugin around Binary, for `claude --plugin-dir`.
func PluginDir(t testing.TB) string {
	t.Helper()
	if dir := os.Getenv(builtPlugin); dir != "" {
		return dir
	}
	built := plainBuild
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		built = raceBuild
	}
	dir, err := built()
	Must(t, err)
	return dir
}

// PlainBinary is Binary without the race detector, under which a start takes five times as long.
func PlainBinary(t testing.TB) string {
	t.Helper()
	dir, err := plainBuild()
	Must(t, err)
	return filepath.Join(dir, "build", "bridge")
}

var (
	plainBuild = sync.OnceValues(func() (string, error) { return buildPlugin(false) })
	raceBuild  = sync.OnceValues(func() (string, error) { return buildPlugin(true) })
)

func buildPlugin(race bool) (string, error) {
	dir := filepath.Join(Checkout(), "build", "test")
	// These are the flags of `make build`, so that the two share Go's cache.
	args, cgo := []string{"build", "-trimpath", "-ldflags=-s -w"}, "0"
	if race {
		dir, args, cgo = dir+"-race", []string{"build", "-race"}, "1"
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// The test binaries of several packages get here at once.
	lock, err := filelock.Wait(context.Background(), dir+".lock", "build")
	if err != nil {
		return "", err
	}
	defer lock.Release()
	build := exec.Command("go", append(args, "-o", filepath.Join(dir, "build", "bridge"), "./cmd/bridge")...)
	build.Dir, build.Env = Checkout(), append(os.Environ(), "CGO_ENABLED="+cgo)
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return dir, copyPlugin(dir)
}

// copyPlugin writes only what differs, since other packages' tests may be using the copy.
func copyPlugin(dir string) error {
	for _, part := range []string{".claude-plugin", "bin", "commands", "hooks", "skills"} {
		err := filepath.WalkDir(filepath.Join(Checkout(), part), func(path string, entry os.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			target := filepath.Join(dir, path[len(Checkout()):])
			want, err := os.ReadFile(path)
			if have, _ := os.ReadFile(target); err != nil || slices.Equal(have, want) {
				return err
			}
			if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
				return err
			}
			return os.WriteFile(target, want, 0o755)
		})
		if err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	return nil
}
