package doctor

import "testing"

func TestGitMustBeAbleToMergeTwoCommits(t *testing.T) {
	for said, want := range map[string]Status{
		"git version 2.38.0": Passed, "git version 2.39.5 (Apple Git-154)": Passed, "git version 3.0.0": Passed,
		"git version 2.34.1": Warning, "git version 2.9.5": Warning, "": Warning,
	} {
		if got := judgeGit(said); got.Status != want {
			t.Errorf("%q gives %+v", said, got)
		}
	}
}
