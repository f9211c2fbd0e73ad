package doctor

import (
	"context"

	"golang.org/x/mod/semver"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/statedir"
)

// checkAgents gives a line for each agent other than Claude Code that is on PATH. Its settings give at most a
// warning, since the user may not want bridge in it.
func checkAgents(ctx context.Context, a *app.App) (checks []Check) {
	for _, each := range agent.All() {
		installer, able := each.(agent.Installer)
		setup, err := a.Setup(each.Name())
		if !able || err != nil {
			continue
		}
		switch problem, title := installer.Check(ctx, setup), installer.Release().Title; {
		case problem != nil:
			checks = append(checks, Check{each.Name(), Warning, title + ": " + problem.Detail, problem.Fix})
		case !statedir.Exists(setup.Launcher):
			checks = append(checks, Check{each.Name(), Failed, title + ": " + setup.Launcher + " is missing", "Run `bridge install`."})
		default:
			checks = append(checks, CheckRelease(ctx, each.Name(), installer, setup.Program))
		}
	}
	return checks
}

// CheckRelease judges the version of an agent's program.
func CheckRelease(ctx context.Context, name string, installer agent.Installer, program agent.Program) Check {
	version, err := program.Version(ctx)
	if err != nil {
		return fromError(name, Warning, err)
	}
	_, wakeable := installer.(agent.Waker)
	return judgeRelease(name, installer.Release(), version, wakeable)
}

func judgeRelease(name string, release agent.Release, version string, wakeable bool) Check {
	const fallback = " If it takes no wake, its mail comes with your next prompt, and `bridge peers` says so."
	described, fix := release.Title+" "+version, "Update it."
	if wakeable {
		fix += fallback
	}
	switch order := semver.Compare(semver.MajorMinor("v"+version), semver.MajorMinor("v"+release.Tested)); {
	case version == "":
		return Check{name, Warning, "the version of " + release.Title + " can't be read; bridge is tested with " + release.Tested, fix}
	case order < 0:
		return Check{name, Warning, described + " is older than " + release.Tested + ", with which bridge is tested", fix}
	case !wakeable:
		return passed(name, described+", which can't be woken: its mail comes with its next turn")
	case order > 0:
		return passed(name, described+" is newer than "+release.Tested+", with which bridge is tested."+fallback)
	}
	return passed(name, described)
}
