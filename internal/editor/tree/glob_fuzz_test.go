package tree

import (
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

// FuzzGlob matches any glob that is not refused. The fuzzer reports one that hangs.
func FuzzGlob(f *testing.F) {
	for _, seed := range []string{"src/**/*.{ts,tsx}", strings.Repeat("{a,a}", 30) + "b", strings.Repeat("**/a/", 12) + "b", strings.Repeat("{*,**/}", 9) + "b", `[{]\{`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, glob string) {
		if TooComplex(glob) || !doublestar.ValidatePattern(glob) {
			return
		}
		for _, path := range []string{strings.Repeat("a", 40), strings.Repeat("a/", 20) + "a"} {
			if want, err := doublestar.Match(glob, path); err == nil && (Filter{Excludes: []string{glob}}).excluded(path) != want {
				t.Fatalf("%q on %q is not %v", glob, path, want)
			}
		}
	})
}
