package vscodebed

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// stock copies code-server into the bed without its patch that gives every extension every
// proposed API, so that they are refused as on the desktop. It returns the command line of the copy.
func stock(bed *testbed.Bed) []string {
	t := bed.T
	testbed.Program(t, "code-server")
	prefixes, _ := filepath.Glob(filepath.Join(testbed.Checkout(), ".tools", "code-server-*"))
	if len(prefixes) == 0 {
		testbed.Unavailable(t, "the pinned code-server is missing; `make test` fetches it")
	}
	prefix := slices.Max(prefixes)
	source, copied := filepath.Join(prefix, "share/code-server"), bed.Dir("code-server")
	// Node follows links, so the code itself must be a copy.
	for _, folder := range []string{".", "lib/vscode"} {
		testbed.Must(t, os.CopyFS(filepath.Join(copied, folder, "out"), os.DirFS(filepath.Join(source, folder, "out"))))
		for _, name := range statedir.Names(filepath.Join(source, folder)) {
			if name != "out" && name != "lib" {
				testbed.Must(t, os.Symlink(filepath.Join(source, folder, name), filepath.Join(copied, folder, name)))
			}
		}
	}

	// rewrite replaces a pattern in the 200 bytes before a landmark.
	rewrite := func(file, landmark, pattern, replacement string) {
		file = filepath.Join(copied, file)
		code, err := os.ReadFile(file)
		testbed.Must(t, err)
		end := max(bytes.Index(code, []byte(landmark)), 0)
		start := max(end-200, 0)
		rewritten := regexp.MustCompile(pattern).ReplaceAll(code[start:end], []byte(replacement))
		if bytes.Equal(rewritten, code[start:end]) {
			t.Fatalf("%s has no %s before %s", file, pattern, landmark)
		}
		testbed.Must(t, os.WriteFile(file, slices.Concat(code[:start], rewritten, code[end:]), 0o600))
	}
	const window, host = "lib/vscode/out/vs/code/browser/workbench/workbench.js", "lib/vscode/out/vs/workbench/api/node/extensionHostProcess.js"
	for _, file := range []string{window, host} {
		rewrite(file, "CANNOT use API proposal:", `\((\w+),(\w+)\)\{return!0\}`, `($1,$2){return!!$1.enabledApiProposals?.includes($2)}`)
	}
	rewrite(window, ",this._productEnabledExtensions=new Map", `ForAll=!0$`, `ForAll=Array.isArray(this._environmentService.extensionEnabledProposedApi)`)
	// code-server would serve from a child process, and give that up if a busy machine takes 10 seconds to start it.
	const entry = "out/node/entry.js"
	rewrite(entry, "entry().catch", `wrapper_1\.wrapper\.start\(`, `wrapper_1.wrapper.preventExit(), main_1.runCodeServer(`)
	return []string{filepath.Join(prefix, "bin/node"), filepath.Join(copied, entry)}
}
