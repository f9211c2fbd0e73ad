// Package doctor checks an installation, and names the fix for whatever is wrong.
package doctor

import (
	"context"
	"slices"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
)

// Status is how a check came out.
type Status string

// Only Failed makes `bridge doctor` exit 1. Warning is for what is optional or merely odd.
const (
	Passed  Status = "ok"
	Warning Status = "warn"
	Failed  Status = "fail"
)

// Check is one line of `bridge doctor`. One that did not pass names its Fix.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Run makes every check.
func Run(ctx context.Context, a *app.App) []Check {
	return slices.Concat(
		checkMesh(ctx, a), checkClient(ctx, a), checkAgents(ctx, a), []Check{CheckCommand(ctx), checkGit(ctx)},
		editorChecks(ctx, a), []Check{checkBrowser(ctx, a)}, checkJobs(ctx, a), checkRelay(ctx, a),
	)
}

func passed(name, detail string) Check { return Check{Name: name, Status: Passed, Detail: detail} }

func fromError(name string, status Status, err error) Check {
	return Check{name, status, err.Error(), fault.From(err).Hint}
}
