package chrome

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"session-bridge/internal/statedir"
)

// activePort reads the file in which a browser names its debugging port and its WebSocket's path.
func activePort(profile string) (port, path string) {
	data, _ := statedir.ReadFile(filepath.Join(profile, portFile), 1<<10)
	if words := strings.Fields(string(data)); len(words) == 2 && strings.HasPrefix(words[1], "/devtools/browser") {
		if _, err := strconv.ParseUint(words[0], 10, 16); err == nil {
			return words[0], words[1]
		}
	}
	return "", ""
}

// EverydaySockets returns the WebSockets that the user's own running browsers have
// announced, newest first. A browser does that once chrome://inspect/#remote-debugging is turned on.
func EverydaySockets(getenv func(string) string) (sockets []string) {
	profiles := everydayProfiles(getenv)
	slices.SortStableFunc(profiles, func(a, b string) int {
		return statedir.ModTime(filepath.Join(b, portFile)).Compare(statedir.ModTime(filepath.Join(a, portFile)))
	})
	for _, profile := range profiles {
		// The port of a browser that has exited may be another program's by now.
		if port, path := activePort(profile); port != "" && browserRuns(profile) {
			sockets = append(sockets, "ws://127.0.0.1:"+port+path)
		}
	}
	return sockets
}

func everydayProfiles(getenv func(string) string) (profiles []string) {
	home := getenv("HOME")
	root := cmp.Or(getenv("CHROME_CONFIG_HOME"), getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	names := []string{
		"google-chrome", "google-chrome-beta", "google-chrome-unstable", "google-chrome-canary",
		"chromium", "microsoft-edge", "microsoft-edge-beta",
	}
	if runtime.GOOS == "darwin" {
		root = filepath.Join(home, "Library", "Application Support")
		names = []string{
			"Google/Chrome", "Google/Chrome Beta", "Google/Chrome Dev", "Google/Chrome Canary", "Chromium", "Microsoft Edge",
		}
	}
	for _, name := range names {
		profiles = append(profiles, filepath.Join(root, name))
	}
	return profiles
}
