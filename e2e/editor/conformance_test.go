package editor

import (
	"testing"

	"session-bridge/internal/testbed/nvimbed"
	"session-bridge/internal/testbed/vscodebed"
)

// backEnd is one way of answering, with the person at it if it is an editor.
type backEnd struct {
	*project
	kind string
	user user
}

// conform is the one suite that every back end passes. Each case leaves the sample's own files as it found them.
func conform(t *testing.T, kind string, p *project, u user) {
	for _, c := range []struct {
		name      string
		run       func(*testing.T, backEnd)
		needsUser bool
	}{
		{"E2 cold index", coldIndex, false},
		{"reading", reading, false},
		{"search", searching, false},
		{"secrets and escapes", secretsAndEscapes, false},
		{"navigation", navigation, false},
		{"dependencies", dependencies, false},
		{"failure modes", failureModes, false},
		{"languages", languages, false},
		{"E3 diagnostics", freshDiagnostics, false},
		{"stale edits", staleEdits, false},
		{"preview and new errors", previewAndNewErrors, false},
		{"rename and revert", renameAndRevert, false},
		{"E4 wide characters", wideCharacters, false},
		{"E5 namesakes", namesakes, false},
		{"format", formatting, false},
		{"quick fix", quickFix, false},
		{"refactoring", refactoring, false},
		{"new file", newFile, false},
		{"apply then revert", applyThenRevert, false},
		{"E2 callers from the shell", callersFromTheShell, false},
		{"callers outside the build", callersOutsideTheBuild, false},
		{"context", userContext, true},
		{"E1 unsaved text", unsavedText, true},
		{"E9 edits of unsaved work", editsOfUnsavedWork, true},
		{"one undo", oneUndo, true},
		{"pushes", pushes, true},
		{"E10 nested worktree", nestedWorktree, true},
	} {
		if c.needsUser && u == nil {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			if c.needsUser {
				defer u.discards(t)
			}
			c.run(t, backEnd{project: p.in(t), kind: kind, user: u})
		})
	}
}

func TestHeadlessGo(t *testing.T) {
	inTurn(t)
	conform(t, "headless", newProject(newBed(t), golang, "my shöp"), nil)
}

func TestHeadlessTypeScript(t *testing.T) {
	t.Parallel()
	conform(t, "headless", newProject(newBed(t), typescript, "my shöp"), nil)
}

func TestNeovimGo(t *testing.T) {
	inTurn(t)
	p := newProject(newBed(t), golang, "my shöp")
	conform(t, "nvim", p, neovimUser{nvimbed.Start(p.bed, p.root, withGopls)})
}

func TestNeovimTypeScript(t *testing.T) {
	inTurn(t)
	p := newProject(newBed(t), typescript, "my shöp")
	conform(t, "nvim", p, neovimUser{nvimbed.Start(p.bed, p.root, withTypeScript)})
}

func TestVSCode(t *testing.T) {
	t.Parallel()
	p := newProject(newBed(t), typescript, "my shöp")
	server := vscodebed.Start(p.bed, map[string]any{
		"search.exclude": args{"**/generated": true}, "editor.quickSuggestions": false,
		// These only spend time on every file that changes, or on drawing.
		"git.enabled": false, "workbench.localHistory.enabled": false, "npm.autoDetect": "off", "workbench.reduceMotion": "on",
		"breadcrumbs.enabled": false, "editor.stickyScroll.enabled": false, "editor.semanticHighlighting.enabled": false,
		"editor.links": false, "editor.colorDecorators": false, "editor.codeLens": false, "editor.folding": false, "editor.occurrencesHighlight": "off",
	})
	u := openWindow(t, server, p.root)
	u.Eval(t, `await vscode.commands.executeCommand('workbench.action.closeSidebar')`)
	conform(t, "vscode", p, u)
	onlyVSCode(t, p, server, u)
}
