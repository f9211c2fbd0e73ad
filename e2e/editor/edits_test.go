package editor

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

func staleEdits(t *testing.T, b backEnd) {
	file := b.write("list.txt", "one\ntwo\ntwo\n")
	version := b.call("editor_read", args{"file": file}).Version
	b.write(file, "one\ntwo\ntwo\nthree\n")
	b.mcp.Fails("edit_apply", args{"file": file, "oldText": "one", "newText": "1", "version": version}, "stale")
	b.mcp.Fails("edit_apply", args{"file": file, "oldText": "zero", "newText": "0"}, "stale")
	testbed.Contains(t, b.mcp.Fails("edit_apply", args{"file": file, "oldText": "two", "newText": "2"}, "ambiguous"), "line 2, 3")
	b.holds(file, "one\ntwo\ntwo\nthree\n")

	version = b.call("editor_read", args{"file": file}).Version
	b.mcp.OK("edit_apply", args{"file": file, "oldText": "two", "newText": "2", "replaceAll": true, "version": version})
	b.holds(file, "one\n2\n2\nthree\n")
	b.write(file, "one\n2\n2\nthree\nfour\n")
	b.mcp.Fails("edit_revert", nil, "stale")
	b.holds(file, "one\n2\n2\nthree\nfour\n")
}

func previewAndNewErrors(t *testing.T, b backEnd) {
	before, calc := b.snapshot(), b.source("calc")
	edit := args{"file": calc, "oldText": "return a + b", "newText": "return a + undefinedName", "preview": true}
	testbed.Contains(t, b.mcp.OK("edit_apply", edit), "Nothing was written", "return a + undefinedName")
	b.unchanged(before)

	edit["preview"] = false
	diff, errors, _ := strings.Cut(b.mcp.OK("edit_apply", edit), "New errors (1):")
	testbed.Contains(t, diff, "Changed "+calc, "+++ b/"+calc)
	testbed.Contains(t, errors, b.at(calc, "undefinedName"), cmp.Or(b.undefined, "undefinedName"))
	// An error from before is no new one, wherever it has moved.
	testbed.Contains(t, b.mcp.OK("edit_apply", args{"file": calc, "oldText": "= 10", "newText": "=\n10"}), "No new errors")
	b.mcp.OK("edit_revert", nil)
	b.mcp.OK("edit_apply", args{"file": calc, "oldText": "undefinedName", "newText": "b"})
	b.unchanged(before)
}

func brokenCallers(t *testing.T, b backEnd) {
	before := b.snapshot()
	done := b.mcp.OK("edit_apply", args{"file": b.source("calc"), "oldText": "AddNumbers(", "newText": "Vanished("})
	files := map[string]bool{}
	for _, found := range regexp.MustCompile(`(?m)^(\S+):\d+:\d+ error`).FindAllStringSubmatch(done, -1) {
		files[found[1]] = true
	}
	equal(t, "files with new errors", fmt.Sprint(files), fmt.Sprint(map[string]bool{b.source("app"): true, b.source("report"): true}))
	testbed.Contains(t, b.mcp.OK("edit_revert", nil), "No new errors", "that may depend on them")
	b.unchanged(before)
}

func renameAndRevert(t *testing.T, b backEnd) {
	before := b.snapshot()
	rename := args{"file": b.source("calc"), "symbol": "AddNumbers", "newName": "not a name"}
	b.mcp.Fails("edit_rename", rename, "invalid_argument")
	rename["newName"], rename["preview"] = "Sum", true
	testbed.Contains(t, b.mcp.OK("edit_rename", rename), "Preview of 3 files")
	b.unchanged(before)

	delete(rename, "preview")
	done := b.mcp.OK("edit_rename", rename)
	testbed.Contains(t, done, "Changed 3 files", "No new errors")
	_, leftovers, _ := strings.Cut(done, "still occurs")
	testbed.Contains(t, leftovers, b.at(b.source("report"), "AddNumbers gives"))
	if b.extension == "ts" {
		testbed.Contains(t, done, "dynamic import", b.at("src/lazy.ts", "calc.AddNumbers"))
	}
	testbed.Contains(t, b.read(b.source("app")), "Sum(Limit")
	testbed.Contains(t, b.mcp.OK("code_references", args{"file": b.source("calc"), "symbol": "Sum"}), b.at(b.source("report"), "Sum(2"))
	testbed.Contains(t, b.mcp.OK("diagnostics_get", nil), "No problems.")

	testbed.Contains(t, b.mcp.OK("edit_revert", nil), "Changed 3 files")
	b.unchanged(before)
	testbed.Lacks(t, b.mcp.Call("edit_revert", args{"preview": true}).Text(), "rename of")
	b.unchanged(before)
}

// fromTheShell checks the JSON of results, and that one process takes back the edit of another.
func fromTheShell(t *testing.T, b backEnd) {
	before, calc, app := b.snapshot(), b.source("calc"), b.source("app")
	dependency := b.call("code_definition", args{"file": app, "symbol": b.dependency}).Locations[0]
	equal(t, "external", dependency.External, true)
	testbed.Contains(t, dependency.Text, b.dependency)

	done := b.call("edit_apply", args{"file": calc, "oldText": "return a + b", "newText": "return a + undefinedName"})
	equal(t, "files", fmt.Sprint(done.Files), fmt.Sprint([]string{b.path(calc)}))
	testbed.Contains(t, done.Diff, "+++ b/"+calc)
	equal(t, "new errors", len(done.ErrorsAfterEdit), 1)
	problem := done.ErrorsAfterEdit[0]
	testbed.Contains(t, problem.Message, "undefinedName")
	equal(t, "the error", fmt.Sprint(problem.File, problem.Line, problem.Severity), fmt.Sprint(b.path(calc), b.lineOf(calc, "undefinedName"), "error"))
	found := b.call("diagnostics_get", args{"file": calc})
	equal(t, "diagnostics", fmt.Sprint(found.Diagnostics, found.Complete), fmt.Sprint(done.ErrorsAfterEdit, true))

	b.mcp.OK("edit_revert", nil)
	b.unchanged(before)
}

func wideCharacters(t *testing.T, b backEnd) {
	wide, user := b.write(b.source("wide"), fmt.Sprintf(b.wide, "Target")), b.write(b.source("wideuser"), fmt.Sprintf(b.wideUser, "Target"))
	line := strings.Split(b.read(wide), "\r\n")[2]
	column := len([]rune(line[:strings.Index(line, "Target")])) + 1
	testbed.Contains(t, b.mcp.OK("code_references", args{"file": wide, "symbol": "Target"}), fmt.Sprintf("%s:3:%d │", wide, column))

	b.mcp.OK("edit_rename", args{"file": wide, "line": 3, "column": column, "newName": "Ziél"})
	b.holds(wide, fmt.Sprintf(b.wide, "Ziél"))
	b.holds(user, fmt.Sprintf(b.wideUser, "Ziél"))
	b.mcp.OK("edit_revert", nil)
	b.holds(wide, fmt.Sprintf(b.wide, "Target"))
	b.holds(user, fmt.Sprintf(b.wideUser, "Target"))

	file := b.write("dos.txt", "\ufeff😀\r\nlast")
	b.mcp.OK("edit_apply", args{"file": file, "oldText": "😀\nlast", "newText": "😁\nmiddle\nlast\n"})
	b.holds(file, "\ufeff😁\r\nmiddle\r\nlast\r\n")
	b.mcp.OK("edit_revert", nil)
	b.holds(file, "\ufeff😀\r\nlast")
}

func namesakes(t *testing.T, b backEnd) {
	module := func(i int) string { return b.source(fmt.Sprintf("m%d/m", i)) }
	for i := range 5 {
		b.write(module(i), fmt.Sprintf(b.installer, i))
	}
	user := b.write(b.source("installs"), b.installUser)
	done := b.mcp.OK("edit_rename", args{"file": user, "symbol": "Install", "line": 5, "newName": "SetUp"})
	b.holds(user, strings.NewReplacer("Installed", "Installed", "Install", "SetUp").Replace(b.installUser))
	b.holds(module(3), strings.ReplaceAll(fmt.Sprintf(b.installer, 3), "Install", "SetUp"))
	_, leftovers, _ := strings.Cut(done, "still occurs")
	for _, i := range []int{0, 1, 2, 4} {
		b.holds(module(i), fmt.Sprintf(b.installer, i))
		testbed.Contains(t, leftovers, module(i))
	}
}

func formatting(t *testing.T, b backEnd) {
	file := b.write(b.source("untidy"), b.untidy)
	testbed.Contains(t, b.mcp.OK("edit_format", args{"file": file}), "Formatter: ")
	b.holds(file, b.tidy)
	testbed.Contains(t, b.mcp.OK("edit_format", args{"file": file}), "Nothing to change.")
}

func quickFix(t *testing.T, b backEnd) {
	file := b.write(b.source("unimported"), b.unimported)
	offers := b.mcp.OK("code_actions", args{"file": file, "line": 3})
	testbed.Contains(t, offers, "[quickfix] "+b.fixTitle)
	testbed.Lacks(t, offers, "Explain", "Browse")
	b.mcp.Fails("code_action_apply", args{"file": file, "line": 3, "title": "Make it work"}, "not_found")
	b.mcp.OK("code_action_apply", args{"file": file, "line": 3, "title": b.fixTitle})
	equal(t, "the file is as it was", b.read(file) == b.unimported, false)
	testbed.Contains(t, b.mcp.OK("diagnostics_get", args{"file": file}), "No problems.")
}

// refactoring takes an action whose edit the server works out only when it is chosen.
func refactoring(t *testing.T, b backEnd) {
	before, file := b.snapshot(), b.source("calc")
	line := b.lineOf(file, "return a + b")
	action := args{"file": file, "line": line, "endLine": line, "title": b.extractTitle, "preview": true}
	testbed.Contains(t, b.mcp.OK("code_action_apply", action), "Nothing was written", cmp.Or(b.extracted, "newFunction("))
	b.unchanged(before)
	delete(action, "preview")
	testbed.Contains(t, b.mcp.OK("code_action_apply", action), "No new errors")
	testbed.Contains(t, b.read(file), cmp.Or(b.extracted, "return newFunction(a, b)"))
	b.mcp.OK("edit_revert", nil)
	b.unchanged(before)
}

func newFile(t *testing.T, b backEnd) {
	b.mcp.OK("edit_apply", args{"file": "new/note.txt", "oldText": "", "newText": "first\n"})
	b.holds("new/note.txt", "first\n")
	b.mcp.Fails("edit_apply", args{"file": "new/note.txt", "oldText": "", "newText": "second\n"}, "invalid_argument")
	b.mcp.OK("edit_revert", nil)
	equal(t, "the file or its folder exists", statedir.Exists(b.path("new")), false)
}
