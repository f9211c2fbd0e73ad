package workspace

import "testing"

func TestAPathIsSpelledAsTheDiskHasIt(t *testing.T) {
	stored := map[string]string{
		"/users/ann/code":            "/Users/ann/Code",
		"/users/ann/code/linked.go":  "/Users/ann/elsewhere/twin.go",
		"/Users/ann/caf\u00e9":       "/Users/ann/Cafe\u0301",
		"/System/Volumes/Data/Users": "/Users",
	}
	for typed, want := range map[string]string{
		"/users/ann/code":            "/Users/ann/Code",
		"/users/ann/code/linked.go":  "/Users/ann/Code/linked.go",
		"/users/ann/code/unreadable": "/Users/ann/Code/unreadable",
		"/Users/ann/caf\u00e9":       "/Users/ann/Cafe\u0301",
		"/System/Volumes/Data/Users": "/System/Volumes/Data/Users",
	} {
		if got := respell(typed, func(path string) string { return stored[path] }); got != want {
			t.Errorf("%s became %s, want %s", typed, got, want)
		}
	}
}
