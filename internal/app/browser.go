package app

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/browser"
	"session-bridge/internal/browser/chrome"
	"session-bridge/internal/events"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
	browsertools "session-bridge/internal/tools/browser"
	eventtools "session-bridge/internal/tools/events"
	"session-bridge/internal/workspace"
)

type browserState struct {
	once    sync.Once
	manager *browser.Manager
	events  events.Buffer
}

func (a *App) browserArea() area {
	return area{
		tools:  func() []*tool.Tool { return append(browsertools.Tools(a.Browser()), eventtools.Tool(a.Events())) },
		checks: func(ctx context.Context) []Check { return []Check{a.checkBrowser(ctx)} },
	}
}

// Events is the buffer that bridge_events reads.
func (a *App) Events() *events.Buffer { return &a.browser.events }

// Browser holds the session's browser, once one is opened.
func (a *App) Browser() *browser.Manager {
	a.browser.once.Do(func() {
		a.browser.manager = browser.NewManager(browser.Options{
			State: a.Dir, Getenv: a.Getenv,
			Workspace: func(ctx context.Context) workspace.Workspace { return workspace.Around(a.folderOf(ctx)) },
			Program: func() (string, []string) {
				settings := a.Settings().Browser
				return settings.Program, settings.Flags
			},
			PageEvents: a.Events().Source("browser"), RawEvents: a.Events().Source("cdp"),
			Debugger: a.Workbench(),
		})
		a.OnClose(func() { a.browser.manager.Close() })
	})
	return a.browser.manager
}

// checkBrowser only warns, since everything else works without a browser.
func (a *App) checkBrowser(ctx context.Context) Check {
	program, err := chrome.Find(a.Settings().Browser.Program, a.Getenv)
	if err != nil {
		return Check{Name: "browser", Status: Warning, Detail: fault.From(err).Message, Fix: fault.From(err).Hint}
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.WaitDelay = time.Second
	version, err := cmd.Output()
	if err != nil {
		return Check{Name: "browser", Status: Warning, Detail: program + " does not run: " + err.Error(), Fix: "Reinstall it, or set BRIDGE_CHROME to another."}
	}
	detail := text.Excerpt(strings.TrimSpace(string(version)), 80) + " at " + program
	if !chrome.HasDisplay(a.Getenv) {
		detail += "; no display, so it runs headless"
	}
	return Check{Name: "browser", Status: Passed, Detail: detail}
}
