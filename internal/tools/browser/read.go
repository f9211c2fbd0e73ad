package browser

import (
	"context"
	"strings"

	"session-bridge/internal/browser"
	"session-bridge/internal/browser/capture"
	"session-bridge/internal/tool"
)

type treeArguments struct {
	Find   string `json:"find,omitempty" jsonschema:"Only lines with this text, role or state, and their context"`
	Target string `json:"target,omitempty" jsonschema:"Only this element: a ref, text=LABEL or a CSS selector"`
	Offset int    `json:"offset,omitempty" jsonschema:"Lines to skip; negative counts from the end"`
	Tab    string `json:"tab,omitempty" jsonschema:"Default: the current tab"`
}

type screenshotArguments struct {
	FullPage bool   `json:"fullPage,omitempty" jsonschema:"The whole page, not only the viewport"`
	Target   string `json:"target,omitempty" jsonschema:"Only this element: a ref, text=LABEL or a CSS selector"`
	Offset   int    `json:"offset,omitempty" min:"0" jsonschema:"CSS pixels to skip at the top of a tall page or element"`
	Tab      string `json:"tab,omitempty" jsonschema:"Default: the current tab"`
}

type consoleArguments struct {
	Level  string `json:"level,omitempty" enum:"error,warning,all" jsonschema:"The least severe level to show. Default: all"`
	Filter string `json:"filter,omitempty" jsonschema:"Text that a message must contain"`
	After  *int   `json:"after,omitempty" min:"0" jsonschema:"A cursor from an earlier call, or 0 for the oldest. Default: the newest"`
	Tab    string `json:"tab,omitempty" jsonschema:"Default: all tabs"`
	Expand int    `json:"expand,omitempty" min:"1" jsonschema:"Write out the objects of the message marked with this number"`
}

type networkArguments struct {
	ID     string `json:"id,omitempty" jsonschema:"One request, such as r12, with its headers and bodies"`
	Offset int    `json:"offset,omitempty" min:"0" jsonschema:"With id: bytes of the bodies to skip"`
	Filter string `json:"filter,omitempty" jsonschema:"Words to find in the method, URL, status or type, such as POST /api"`
	Failed bool   `json:"failed,omitempty" jsonschema:"Only requests that failed or have a status of 400 or more"`
	After  *int   `json:"after,omitempty" min:"0" jsonschema:"A cursor from an earlier call, or 0 for the oldest. Default: the newest"`
	Tab    string `json:"tab,omitempty" jsonschema:"Default: all tabs"`
}

type waitArguments struct {
	Text    string  `json:"text,omitempty" jsonschema:"Visible text, in any letter case"`
	Target  string  `json:"target,omitempty" jsonschema:"A ref, text=LABEL or a CSS selector"`
	Gone    bool    `json:"gone,omitempty" jsonschema:"Wait for it to disappear instead"`
	Timeout seconds `json:"timeoutSeconds,omitempty" min:"0" max:"300" default:"10" jsonschema:"How long to wait"`
	Tab     string  `json:"tab,omitempty" jsonschema:"Default: the current tab"`
}

func readTools(m *browser.Manager) []*tool.Tool {
	return []*tool.Tool{
		onBrowser(m, spec("browser_ax_tree", tool.Read,
			"Read the page as an accessibility tree: roles, names, states, and refs such as e12 to use as a target. Covers shadow roots and frames. Cheaper than a screenshot."),
			func(ctx context.Context, b *browser.Browser, in treeArguments) (browser.Tree, error) {
				return b.Tree(ctx, browser.TreeQuery{Tab: in.Tab, Target: in.Target, Find: in.Find, Offset: in.Offset})
			}),
		onBrowser(m, spec("browser_screenshot", tool.Read, "See the viewport, an element or the full page. The image is also kept as a PNG, and the result gives its path."),
			func(ctx context.Context, b *browser.Browser, in screenshotArguments) (picture, error) {
				shot, err := in.take(ctx, b, "")
				return picture{shot}, err
			}),
		onBrowser(m, spec("browser_console", tool.Read, "Read console messages and uncaught exceptions, with their positions in the source files."), readConsole),
		onBrowser(m, spec("browser_network", tool.Read,
			"List the page's requests, or read one with its headers, bodies, timing and initiator. Cookies, authorization headers and passwords are masked."), readNetwork),
		onBrowser(m, spec("browser_tabs", tool.Read, "List the tabs and pop-ups."),
			func(ctx context.Context, b *browser.Browser, _ struct{}) (browser.Tabs, error) { return b.Tabs(ctx) }),
		onBrowser(m, spec("browser_wait", tool.Read, "Wait until a text or an element is visible, or gone. Actions already wait for their own element and navigation."), wait),
	}
}

func (in screenshotArguments) take(ctx context.Context, b *browser.Browser, file string) (browser.Screenshot, error) {
	if in.FullPage && in.Target != "" {
		return browser.Screenshot{}, invalid("fullPage and target exclude each other", "Pass one of them.")
	} else if in.Offset > 0 && !in.FullPage && in.Target == "" {
		return browser.Screenshot{}, invalid("offset is for a full page or an element", "Add fullPage: true.")
	}
	return b.Screenshot(ctx, browser.Shot{Tab: in.Tab, FullPage: in.FullPage, Target: in.Target, Offset: in.Offset, File: file})
}

type picture struct{ browser.Screenshot }

func (p picture) Images() []tool.Image { return []tool.Image{{MIMEType: p.MIMEType, Data: p.Image}} }

type messages struct {
	capture.Messages
	Notices []string `json:"notices"`
}

func (m messages) Text() string { return withNotices(m.Messages, m.Notices) }

func readConsole(ctx context.Context, b *browser.Browser, in consoleArguments) (messages, error) {
	tab, err := b.PastTab(in.Tab)
	if err != nil {
		return messages{}, err
	}
	notices := b.Notices(ctx)
	if in.Expand > 0 {
		page, err := b.Expand(ctx, in.Expand)
		return messages{page, append(notices, "The objects are shown as they are now, not as they were logged.")}, err
	}
	page, err := b.Messages(ctx, capture.ConsoleQuery{Tab: tab, Level: in.Level, Filter: in.Filter, After: in.After})
	return messages{page, notices}, err
}

type requests struct {
	capture.Requests
	Notices []string `json:"notices"`
}

func (r requests) Text() string { return withNotices(r.Requests, r.Notices) }

func readNetwork(ctx context.Context, b *browser.Browser, in networkArguments) (tool.Result, error) {
	if in.ID != "" {
		return b.Request(ctx, in.ID, in.Offset)
	} else if in.Offset > 0 {
		return nil, invalid("offset pages one request's bodies", "Add id, or page the list with after.")
	}
	tab, err := b.PastTab(in.Tab)
	if err != nil {
		return nil, err
	}
	notices := b.Notices(ctx)
	page, err := b.Network.Read(capture.NetworkQuery{Tab: tab, Filter: in.Filter, Failed: in.Failed, After: in.After})
	return requests{page, notices}, err
}

func withNotices(result tool.Result, notices []string) string {
	return strings.Join(append([]string{result.Text()}, notices...), "\n")
}

func wait(ctx context.Context, b *browser.Browser, in waitArguments) (sentence, error) {
	if countSet(strings.TrimSpace(in.Text) != "", in.Target != "") != 1 {
		return sentence{}, invalid("browser_wait needs one thing to wait for", "Pass either text or target.")
	}
	result, err := b.Wait(ctx, browser.Condition{Tab: in.Tab, Text: in.Text, Target: in.Target, Gone: in.Gone, Timeout: in.Timeout.duration()})
	return sentence{result}, err
}
