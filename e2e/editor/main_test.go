package editor

import (
	"flag"
	"os"
	"runtime"
	"testing"
)

// turns bounds the tests that run at once. Two take no turn, so as not to start late:
// TestVSCode, which takes longest, and TestHeadlessTypeScript, which mostly waits for tsserver's watcher.
var turns = make(chan struct{}, runtime.GOMAXPROCS(0))

// rounds is how often a test repeats a step that could race with a language server.
var rounds = flag.Int("rounds", 3, "how often to repeat a step that could race with a language server")

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "1000")
	os.Exit(m.Run())
}

// inTurn runs a test beside others.
func inTurn(t *testing.T) {
	t.Parallel()
	turns <- struct{}{}
	t.Cleanup(func() { <-turns })
}
