// Package frontend runs a small app on the real Vite, React and dnd kit, for the browser's tests and benchmarks.
package frontend

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

// Packages returns the node_modules folder that `make fetch` has filled.
func Packages(t testing.TB) string {
	t.Helper()
	testbed.Slow(t)
	folder := filepath.Join(testbed.Checkout(), ".tools", "frontend")
	if _, err := os.Stat(filepath.Join(folder, "installed")); err != nil {
		testbed.Unavailable(t, "the sample front end's packages are missing; `make test` fetches them")
	}
	return filepath.Join(folder, "node_modules")
}

// App is a copy of the app, which a test may edit.
type App struct {
	Dir string

	t   testing.TB
	bed *testbed.Bed
}

// New copies the app into a folder of the Bed.
func New(t testing.TB, bed *testbed.Bed, folder string) App {
	t.Helper()
	packages, app := Packages(t), App{Dir: bed.Dir(folder), t: t, bed: bed}
	source := filepath.Join(testbed.Checkout(), "internal", "testbed", "frontend", "testdata", "board")
	testbed.Must(t, os.CopyFS(app.Dir, os.DirFS(source)))
	// Each package is linked on its own, since Vite keeps its cache in node_modules.
	entries, err := os.ReadDir(packages)
	testbed.Must(t, err)
	own := bed.Dir(filepath.Join(folder, "node_modules"))
	for _, entry := range entries {
		testbed.Must(t, os.Symlink(filepath.Join(packages, entry.Name()), filepath.Join(own, entry.Name())))
	}
	return app
}

// Develop starts the development server, and returns its URL.
func (a App) Develop() string { return a.serve("dev") }

// Preview makes a production build with source maps, serves it, and returns its URL.
func (a App) Preview() string {
	a.bed.Run(a.vite("build")).Exits(0)
	return a.serve("preview")
}

// Line returns the number of the first line of a source file that has the words.
func (a App) Line(file, words string) int {
	source, err := os.ReadFile(filepath.Join(a.Dir, file))
	testbed.Must(a.t, err)
	testbed.Contains(a.t, string(source), words)
	before, _, _ := strings.Cut(string(source), words)
	return strings.Count(before, "\n") + 1
}

// Edit replaces the first occurrence of a text in a source file.
func (a App) Edit(file, old, replacement string) {
	path := filepath.Join(a.Dir, file)
	source, err := os.ReadFile(path)
	testbed.Must(a.t, err)
	testbed.Contains(a.t, string(source), old)
	// A rename, so that the server never reads half a file.
	testbed.Must(a.t, os.WriteFile(path+"~", []byte(strings.Replace(string(source), old, replacement, 1)), 0o644))
	testbed.Must(a.t, os.Rename(path+"~", path))
}

func (a App) vite(args ...string) *exec.Cmd {
	vite := filepath.Join(Packages(a.t), "vite", "bin", "vite.js")
	cmd := a.bed.Command(a.Dir, testbed.Program(a.t, "node"), append([]string{vite}, args...)...)
	cmd.Env = append(cmd.Env, "NO_COLOR=1")
	return cmd
}

func (a App) serve(command string) (url string) {
	server := a.bed.Start(a.vite(command, "--host", "127.0.0.1", "--port", "0"))
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`)
	testbed.Eventually(a.t, "Vite to listen", func() bool {
		url = address.FindString(server.Stdout.String())
		return url != ""
	})
	return url
}
