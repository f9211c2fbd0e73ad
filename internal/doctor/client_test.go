package doctor

import (
	"strings"
	"testing"
)

func TestAnOldClientIsToldTheMinimum(t *testing.T) {
	for version, want := range map[string]string{
		"1.0.128": "needs 2.1.269", "2.1.99": "needs 2.1.269", "2.1.268": "needs 2.1.269", "nightly": "needs 2.1.269",
		"2.1.269": "is tested", testedClient: "", "2.1.1000": "", "3.0.0": "",
	} {
		if check := CheckVersion(version); (check.Status == Passed) != (want == "") || !strings.Contains(check.Detail, want) {
			t.Errorf("%s: %+v, want %q", version, check, want)
		}
	}
}
