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

	// restore rewrites a pattern in the 200 bytes before a landmark.
	restore := func(file, landmark, patched, original string) {
		file = filepath.Join(copied, "lib/vscode/out/vs", file)
		code, err := os.ReadFile(file)
		testbed.Must(t, err)
		end := max(bytes.Index(code, []byte(landmark)), 0)
		start := max(end-200, 0)
		restored := regexp.MustCompile(patched).ReplaceAll(code[start:end], []byte(original))
		if bytes.Equal(restored, code[start:end]) {
			t.Fatalf("%s has no %s before %s", file, patched, landmark)
		}
		testbed.Must(t, os.WriteFile(file, slices.Concat(code[:start], restored, code[end:]), 0o600))
	}
	const window, host = "code/browser/workbench/workbench.js", "workbench/api/node/extensionHostProcess.js"
	for _, file := range []string{window, host} {
		restore(file, "CANNOT use API proposal:", `\((\w+),(\w+)\)\{return!0\}`, `($1,$2){return!!$1.enabledApiProposals?.includes($2)}`)
	}
	restore(window, ",this._productEnabledExtensions=new Map", `ForAll=!0$`, `ForAll=Array.isArray(this._environmentService.extensionEnabledProposedApi)`)
	return []string{filepath.Join(prefix, "bin/node"), filepath.Join(copied, "out/node/entry.js")}
}
