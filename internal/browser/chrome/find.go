// Package chrome finds a Chromium-based browser on this machine and runs it with a profile of its own.
package chrome

import (
	"os/exec"
	"path/filepath"
	"runtime"

	"session-bridge/internal/fault"
)

// Find returns the browser to run: BRIDGE_CHROME, else the configured program,
// else the first of Chrome, Chromium and Edge that is installed.
func Find(configured string, getenv func(string) string) (string, error) {
	for _, choice := range [][2]string{{"BRIDGE_CHROME", getenv("BRIDGE_CHROME")}, {"the setting browser.program", configured}} {
		if choice[1] == "" {
			continue
		}
		path, err := exec.LookPath(choice[1])
		if err != nil {
			return "", fault.New(fault.NoBrowser, "%s names %q, which is not a program that can be run", choice[0], choice[1]).
				WithHint("Point it at Chrome, Chromium or Edge, or unset it.")
		}
		return filepath.Abs(path)
	}
	for _, candidate := range candidates(getenv("HOME")) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.NoBrowser, "Chrome, Chromium or Edge was not found").
		WithHint("Install one, or set BRIDGE_CHROME to its path.")
}

func candidates(home string) []string {
	names := []string{
		"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge", "microsoft-edge-stable",
		"google-chrome-beta", "google-chrome-unstable", "chrome",
	}
	if runtime.GOOS != "darwin" {
		return names
	}
	var apps []string
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Google Chrome Beta", "Google Chrome Canary"} {
		for _, root := range []string{"/", home} {
			apps = append(apps, filepath.Join(root, "Applications", app+".app", "Contents", "MacOS", app))
		}
	}
	return append(apps, names...)
}

// HasDisplay reports whether a window could be shown to the user.
func HasDisplay(getenv func(string) string) bool {
	if runtime.GOOS == "darwin" {
		return getenv("SSH_CONNECTION") == ""
	}
	return getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != ""
}
