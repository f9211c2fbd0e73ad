package browser

import (
	"context"

	"session-bridge/internal/browser"
	"session-bridge/internal/tool"
)

type launchArguments struct {
	URL       string  `json:"url,omitempty" jsonschema:"The page to open"`
	Headless  *bool   `json:"headless,omitempty" jsonschema:"Default: a window if there is a display"`
	Profile   string  `json:"profile,omitempty" jsonschema:"A name under which logins are kept. Default: a throwaway profile"`
	Share     *bool   `json:"share,omitempty" jsonschema:"Let peers read it. Default: true, but false with a profile"`
	DebugPort bool    `json:"debugPort,omitempty" jsonschema:"Also open a loopback port for a debugger to attach to"`
	Timeout   seconds `json:"timeoutSeconds,omitempty" min:"0" max:"300" jsonschema:"For the page to load. Default: 15"`
}

type connectArguments struct {
	URL   string `json:"url,omitempty" jsonschema:"Its debugging port, such as http://127.0.0.1:9222. Default: the browser that VS Code debugs, else the user's own"`
	Share *bool  `json:"share,omitempty" jsonschema:"Let peers read it. Default: false"`
}

type closeArguments struct {
	Tab string `json:"tab,omitempty" jsonschema:"Close only this tab"`
}

func openingTools(m *browser.Manager) []*tool.Tool {
	closing := spec("browser_close", tool.Write, "Close the browser, or one tab. An attached browser is only detached from.")
	closing.Timeout = tool.DefaultTimeout
	return []*tool.Tool{
		tool.New(spec("browser_launch", tool.Write,
			"Start Chrome, Chromium or Edge with a profile of its own, and open a page. Its console and requests are captured from the start."),
			func(ctx context.Context, _ *tool.Call, in launchArguments) (browser.Opened, error) {
				return m.Launch(ctx, browser.Launch{
					URL: in.URL, Headless: in.Headless, Profile: in.Profile, Share: in.Share, DebugPort: in.DebugPort, Timeout: in.Timeout.duration(),
				})
			}),
		tool.New(spec("browser_connect", tool.Write,
			"Attach to a running browser: one with --remote-debugging-port on loopback, one that VS Code started, "+
				"or the user's own with chrome://inspect/#remote-debugging on, who has a minute to allow it."),
			func(ctx context.Context, _ *tool.Call, in connectArguments) (browser.Opened, error) {
				return m.Connect(ctx, in.URL, in.Share)
			}),
		tool.New(closing, func(ctx context.Context, _ *tool.Call, in closeArguments) (tool.Result, error) {
			if in.Tab == "" {
				return sentence{m.Close()}, nil
			}
			b, err := m.Use(false)
			if err != nil {
				return nil, err
			}
			return b.CloseTab(ctx, in.Tab)
		}),
	}
}
