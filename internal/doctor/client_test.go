package doctor

import (
	"strings"
	"testing"
)

func TestAnOldClientIsToldTheMinimum(t *testing.T) {
	for version, want := range map[string]Status{
		"1.0.128": Failed, "2.1.99": Failed, "2.1.268": Failed, "2.1.269": Warning, "nightly": Warning,
		testedClient: Passed, "2.1.1000": Passed, "3.0.0": Passed,
	} {
		check := CheckVersion(version)
		if check.Status != want || (want == Failed && !strings.Contains(check.Detail, "2.1.269")) {
			t.Errorf("%s: %+v, want %s", version, check, want)
		}
	}
}
