package editor

import (
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/nvimbed"
	"session-bridge/internal/testbed/vscodebed"
)

// client calls tools as a model does.
type client interface {
	Call(tool string, arguments args) testbed.ToolResult
	OK(tool string, arguments args) string
	Fails(tool string, arguments args, code string) string
}

// backEnd is one way of answering, with the person at it if it is an editor.
type backEnd struct {
	*project
	mcp  client
	kind string
	user user
}

func (p *project) on(kind string, u user) backEnd {
	if p.runner != nil {
		return backEnd{project: p, mcp: inProcess{t: p.bed.T, runner: p.runner}, kind: kind, user: u}
	}
	return backEnd{project: p, mcp: p.mcp, kind: kind, user: u}
}

// What a case needs, beside a back end.
const (
	aUser = 1 << iota
	// otherProcesses are hooks, peers and the command line, which can't reach a back end in the test's memory.
	otherProcesses
	codeActions
	// anyLanguage marks a case that is the same in every language. It runs once for each back end.
	anyLanguage
)

// conform is the one suite that every back end passes. Each case leaves the sample's own files as it found them.
func conform(t *testing.T, kind string, p *project, u user) {
	for _, c := range []struct {
		name  string
		run   func(*testing.T, backEnd)
		needs int
	}{
		{"cold index", coldIndex, 0},
		{"reading", reading, anyLanguage},
		{"search", searching, anyLanguage},
		{"secrets and escapes", secretsAndEscapes, anyLanguage},
		{"navigation", navigation, 0},
		{"dependencies", dependencies, 0},
		{"failure modes", failureModes, 0},
		{"languages", languages, 0},
		{"diagnostics", freshDiagnostics, 0},
		{"stale edits", staleEdits, anyLanguage},
		{"preview and new errors", previewAndNewErrors, 0},
		{"broken callers", brokenCallers, 0},
		{"rename and revert", renameAndRevert, 0},
		{"from the shell", fromTheShell, anyLanguage},
		{"wide characters", wideCharacters, 0},
		{"namesakes", namesakes, 0},
		{"format", formatting, 0},
		{"quick fix", quickFix, codeActions},
		{"refactoring", refactoring, codeActions},
		{"new file", newFile, anyLanguage},
		{"apply then revert", applyThenRevert, anyLanguage},
		{"callers from the shell", callersFromTheShell, 0},
		{"callers outside the build", callersOutsideTheBuild, 0},
		{"context", userContext, aUser},
		{"unsaved text", unsavedText, aUser},
		{"edits of unsaved work", editsOfUnsavedWork, aUser},
		{"context in other processes", contextInOtherProcesses, aUser | otherProcesses | anyLanguage},
		{"unsaved text in other processes", unsavedTextInOtherProcesses, aUser | otherProcesses | anyLanguage},
		{"one undo", oneUndo, aUser | anyLanguage},
		{"wide characters in the active file", wideCharactersInTheActiveFile, aUser | anyLanguage},
		{"pushes", pushes, aUser | otherProcesses},
		{"nested worktree", nestedWorktree, aUser | otherProcesses | anyLanguage},
	} {
		if (c.needs&aUser != 0 && u == nil) || (c.needs&(otherProcesses|codeActions) != 0 && p.runner != nil) {
			continue
		}
		// VS Code is tested with TypeScript alone, and the others with Go too.
		if c.needs&anyLanguage != 0 && p.extension != "go" && kind != "vscode" {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			if c.needs&aUser != 0 {
				defer u.discards(t)
			}
			c.run(t, p.in(t).on(kind, u))
		})
	}
}

func TestHeadlessGo(t *testing.T) {
	inTurn(t)
	conform(t, "headless", newProject(newBed(t), golang, "my shöp"), nil)
}

func TestHeadlessTypeScript(t *testing.T) {
	t.Parallel()
	p := newProject(newBed(t), typescript, "my shöp")
	conform(t, "headless", p, nil)
	t.Run("secret source files", func(t *testing.T) { secretSourceFiles(t, p.in(t)) })
	t.Run("a hidden folder", func(t *testing.T) { aHiddenFolder(t, p.in(t)) })
	t.Run("a member and an import of one name", func(t *testing.T) { aMemberAndAnImport(t, p.in(t)) })
}

func TestHeadlessRust(t *testing.T) {
	inTurn(t)
	conform(t, "headless", newProject(newBed(t), rust, "my shöp"), nil)
}

func TestHeadlessCPlusPlus(t *testing.T) {
	inTurn(t)
	conform(t, "headless", newProject(newBed(t), cpp, "my shöp"), nil)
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
