package doctor

import (
	"context"
	"os/exec"
	"regexp"
	"strings"

	"golang.org/x/mod/semver"
)

// oldestGit is the first whose merge-tree can merge two commits.
const oldestGit = "2.38"

func checkGit(ctx context.Context) Check {
	// Without git there is no output, which is judged like that of an old one.
	said, _ := exec.CommandContext(ctx, "git", "version").Output()
	return judgeGit(strings.TrimSpace(string(said)))
}

func judgeGit(said string) Check {
	version := regexp.MustCompile(`\d+\.\d+`).FindString(said)
	if semver.Compare("v"+version, "v"+oldestGit) >= 0 {
		return passed("git", said)
	}
	found := "git " + version + " is too old"
	if version == "" {
		found = "git is missing"
	}
	return Check{"git", Warning, found + ", so agents are not told of conflicts between worktrees", "Install git " + oldestGit + " or later."}
}
