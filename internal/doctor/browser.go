package doctor

import (
	"context"
	"os/exec"
	"strings"
	"time"

	"session-bridge/internal/app"
	"session-bridge/internal/browser/chrome"
	"session-bridge/internal/text"
)

// checkBrowser only warns, since everything else works without a browser.
func checkBrowser(ctx context.Context, a *app.App) Check {
	program, err := chrome.Find(a.Settings().Browser.Program, a.Getenv)
	if err != nil {
		return fromError("browser", Warning, err)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.WaitDelay = time.Second
	version, err := cmd.Output()
	if err != nil {
		return Check{"browser", Warning, program + " does not run: " + err.Error(),
			"Reinstall it, or set BRIDGE_CHROME to another."}
	}
	detail := text.Excerpt(strings.TrimSpace(string(version)), 80) + " at " + program
	if !chrome.HasDisplay(a.Getenv) {
		detail += "; no display, so it runs headless"
	}
	return passed("browser", detail)
}
