package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"session-bridge/internal/app"
	"session-bridge/internal/editor"
	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/fault"
)

// editorChecks only ever warns, since everything else works without an editor.
func editorChecks(ctx context.Context, a *app.App) []Check {
	checks := extensionChecks(ctx)
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	v, err := a.OpenEditor(ctx)
	if err == nil {
		defer v.Close()
		_, err = v.Context(ctx)
	}
	if err != nil {
		return append(checks, editorTrouble("editor", err))
	}
	checks = append(checks, windowCheck(ctx, a, v))
	languages, err := editor.Languages(ctx, v, "", false)
	if err != nil {
		return append(checks, editorTrouble("language servers", err))
	}
	for _, l := range languages {
		check := Check{Name: "language " + l.Language, Status: Passed, Detail: strings.Join(l.Servers, ", ") + " answers"}
		if l.Unstarted {
			check.Detail = l.Servers[0] + " is on PATH"
		} else if !l.Answers {
			check.Status, check.Detail, check.Fix = Warning, l.Problem, l.Fix
		}
		checks = append(checks, check)
	}
	return checks
}

func editorTrouble(name string, err error) Check {
	check := Check{Name: name, Status: Warning, Detail: err.Error(), Fix: fault.From(err).Hint}
	if check.Fix == "" {
		check.Fix = "Run this in a project's folder, and check that its editor responds."
	}
	return check
}

func windowCheck(ctx context.Context, a *app.App, v *editor.View) Check {
	check := Check{Name: "editor", Status: Passed, Detail: fmt.Sprintf("%s answers for %s", v.Identity().Name, v.Workspace.Root)}
	if window, ok := editor.As[*vscode.Window](v); ok && window.Version() != vscode.Embedded().Version {
		check.Status, check.Fix = Warning, "Run `bridge install`, and reload the window."
		check.Detail += fmt.Sprintf(", with the extension at %s and not %s", window.Version(), vscode.Embedded().Version)
	}
	if v.Live() {
		return check
	}
	if notes := v.Origin().Notes; len(notes) > 0 {
		check.Status, check.Fix = Warning, notes[0]+" Reload it."
	}
	check.Detail = "none is open on " + v.Workspace.Root + ", so tools run headless"
	for _, other := range a.Editors().Identities(ctx) {
		check.Detail += fmt.Sprintf("; %s is open on [%s]", other.Name, strings.Join(other.Folders, ", "))
	}
	return check
}

func extensionChecks(ctx context.Context) (checks []Check) {
	for _, command := range vscode.Commands() {
		check := Check{Name: "extension in " + string(command), Status: Passed, Detail: "installed"}
		if installed, err := command.Installed(ctx); err != nil {
			check = editorTrouble(check.Name, err)
		} else if !installed {
			check.Status, check.Detail, check.Fix = Warning, "not installed", "Run `bridge install`."
		}
		checks = append(checks, check)
	}
	return checks
}
