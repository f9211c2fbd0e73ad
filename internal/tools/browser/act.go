package browser

import (
	"cmp"
	"context"

	"session-bridge/internal/browser"
	"session-bridge/internal/tool"
)

type navigateArguments struct {
	URL     string  `json:"url,omitempty" jsonschema:"An http, https or data URL, or a file in the workspace"`
	Reload  bool    `json:"reload,omitempty" jsonschema:"Load the page again"`
	Back    bool    `json:"back,omitempty" jsonschema:"Go one page back"`
	Forward bool    `json:"forward,omitempty" jsonschema:"Go one page forward"`
	Tab     string  `json:"tab,omitempty" jsonschema:"Switch to this tab first, such as t2, or to a new one with new"`
	Timeout seconds `json:"timeoutSeconds,omitempty" min:"0" max:"300" jsonschema:"For the page to load. Default: 15"`
}

type targetArguments struct {
	Target  string  `json:"target" min:"1" jsonschema:"A ref from browser_ax_tree, text=LABEL, or a CSS selector; host >>> inner steps into a shadow root or frame"`
	Timeout seconds `json:"timeoutSeconds,omitempty" min:"0" max:"300" jsonschema:"For the element. Default: 1 to appear, 5 to be usable"`
}

func (in targetArguments) target() browser.Target {
	return browser.Target{Query: in.Target, Timeout: in.Timeout.duration()}
}

type clickArguments struct {
	targetArguments
	Button    string   `json:"button,omitempty" enum:"left,middle,right" jsonschema:"Default: left"`
	Double    bool     `json:"double,omitempty" jsonschema:"Click twice"`
	Modifiers []string `json:"modifiers,omitempty" enum:"Alt,Control,Meta,Shift" jsonschema:"Keys to hold"`
}

type typeArguments struct {
	Target  string   `json:"target,omitempty" jsonschema:"A ref, text=LABEL or a CSS selector. Default: the focused element, whose content is kept"`
	Text    *string  `json:"text,omitempty" jsonschema:"Replaces the target's content; empty clears it"`
	Keys    []string `json:"keys,omitempty" max:"200" jsonschema:"Pressed after the text, such as Enter, Escape, Tab, ArrowDown or Control+a"`
	Append  bool     `json:"append,omitempty" jsonschema:"Add the text to the end instead"`
	Timeout seconds  `json:"timeoutSeconds,omitempty" min:"0" max:"300" jsonschema:"For the element. Default: 1 to appear, 5 to be usable"`
}

type selectArguments struct {
	targetArguments
	Values []string `json:"values" private:"true" jsonschema:"The options' values or labels"`
}

type dragArguments struct {
	targetArguments
	To   string  `json:"to" min:"1" jsonschema:"Where to drop it: a target too"`
	Hold seconds `json:"holdSeconds,omitempty" min:"0" max:"5" jsonschema:"How long to press before moving"`
}

type profileArguments struct {
	Reload  *bool    `json:"reload,omitempty" jsonschema:"Record a load, without the cache. Default: true, unless seconds or click is given"`
	Seconds *seconds `json:"seconds,omitempty" min:"0" max:"60" jsonschema:"How long to record, after the load or click. Default: 1, or 3 with neither"`
	Click   string   `json:"click,omitempty" jsonschema:"A target to click while recording"`
}

type uploadArguments struct {
	targetArguments
	Files []string `json:"files" min:"1" jsonschema:"Files in the workspace"`
}

type dialogArguments struct {
	Accept bool    `json:"accept" jsonschema:"True for OK or Leave, false for Cancel or Stay"`
	Text   *string `json:"text,omitempty" jsonschema:"The answer to a prompt"`
}

type emulateArguments struct {
	Width         int     `json:"width,omitempty" min:"1" max:"10000" jsonschema:"Of the viewport, in CSS pixels"`
	Height        int     `json:"height,omitempty" min:"1" max:"10000" jsonschema:"Of the viewport, in CSS pixels"`
	Density       float64 `json:"deviceScaleFactor,omitempty" min:"0.25" max:"4" jsonschema:"Device pixels per CSS pixel"`
	Mobile        *bool   `json:"mobile,omitempty" jsonschema:"A touch screen that honours the viewport meta tag"`
	ColorScheme   string  `json:"colorScheme,omitempty" enum:"light,dark" jsonschema:"prefers-color-scheme"`
	ReducedMotion *bool   `json:"reducedMotion,omitempty" jsonschema:"prefers-reduced-motion"`
	Reset         bool    `json:"reset,omitempty" jsonschema:"Drop earlier emulation first"`
}

type saveArguments struct {
	File string `json:"file" min:"1" jsonschema:"A .png path in the workspace; an existing file is replaced"`
	screenshotArguments
}

func actionTools(m *browser.Manager) []*tool.Tool {
	return []*tool.Tool{
		onBrowser(m, spec("browser_navigate", tool.Write, "Open a URL, reload, go back or forward, or switch tabs. Waits for the page to load, and reports new console errors."), navigate),
		onBrowser(m, spec("browser_click", tool.Write,
			"Click an element once it is visible, still, enabled and uncovered. Waits for what that sets off, and reports navigations, dialogs, new tabs and console errors."),
			func(ctx context.Context, b *browser.Browser, in clickArguments) (browser.Outcome, error) {
				return b.Click(ctx, browser.Click{Target: in.target(), Button: in.Button, Double: in.Double, Modifiers: in.Modifiers})
			}),
		onBrowser(m, spec("browser_type", tool.Write, "Type text into a field, press keys, or both."), typeInto),
		onBrowser(m, spec("browser_fill", tool.Write,
			"Fill a form's fields of any kind in one call, and optionally submit it. "+
				"Checks every field first, and reports what each then holds."), fill),
		onBrowser(m, spec("browser_drag", tool.Write, "Drag an element onto another, and report where it ended up."),
			func(ctx context.Context, b *browser.Browser, in dragArguments) (browser.Outcome, error) {
				return b.Drag(ctx, browser.Drag{Target: in.target(), To: in.To, Hold: in.Hold.duration()})
			}),
		onBrowser(m, spec("browser_profile", tool.Write,
			"Find why a page is slow: load timings, layout shifts, long tasks, the costliest functions "+
				"at their source lines, and the slowest and largest requests. Saves a trace for DevTools."), profile),
		onBrowser(m, spec("browser_hover", tool.Write, "Scroll an element into view and move the mouse onto it."),
			func(ctx context.Context, b *browser.Browser, in targetArguments) (browser.Outcome, error) {
				return b.Hover(ctx, in.target())
			}),
		onBrowser(m, spec("browser_select", tool.Write, "Choose options of a select element."),
			func(ctx context.Context, b *browser.Browser, in selectArguments) (browser.Outcome, error) {
				return b.Select(ctx, in.target(), in.Values)
			}),
		onBrowser(m, spec("browser_upload", tool.Write, "Give files to a file input, or to the button that opens a file chooser."),
			func(ctx context.Context, b *browser.Browser, in uploadArguments) (browser.Outcome, error) {
				return b.Upload(ctx, in.target(), in.Files)
			}),
		onBrowser(m, spec("browser_dialog", tool.Write, "Answer the open alert, confirm, prompt or beforeunload dialog."),
			func(ctx context.Context, b *browser.Browser, in dialogArguments) (browser.Outcome, error) {
				return b.AnswerDialog(ctx, in.Accept, in.Text)
			}),
		onBrowser(m, spec("browser_emulate", tool.Write,
			"Set the current tab's viewport, mobile mode, colour scheme or reduced motion. Settings add up, and last across navigations."), emulate),
		onBrowser(m, spec("browser_save_screenshot", tool.Write, "Save a screenshot into the workspace, at up to 16,000 px a side, without showing it."),
			func(ctx context.Context, b *browser.Browser, in saveArguments) (browser.Screenshot, error) {
				return in.take(ctx, b, in.File)
			}),
	}
}

func navigate(ctx context.Context, b *browser.Browser, in navigateArguments) (browser.Outcome, error) {
	switch n := countSet(in.URL != "", in.Reload, in.Back, in.Forward); {
	case n > 1, n == 0 && in.Tab == "":
		return browser.Outcome{}, invalid("browser_navigate needs one place to go", "Pass one of url, reload, back and forward, or only tab.")
	case n == 1 && in.URL == "" && in.Tab == browser.NewTab:
		return browser.Outcome{}, invalid("a new tab has no page to reload or return to", "Pass url.")
	}
	return b.Navigate(ctx, browser.Navigation{
		URL: in.URL, Reload: in.Reload, History: countSet(in.Forward) - countSet(in.Back),
		Tab: in.Tab, Timeout: in.Timeout.duration(),
	})
}

func typeInto(ctx context.Context, b *browser.Browser, in typeArguments) (browser.Outcome, error) {
	if in.Text == nil && len(in.Keys) == 0 {
		return browser.Outcome{}, invalid("there is nothing to type", "Pass text, keys or both.")
	}
	return b.Type(ctx, browser.Typing{Target: targetArguments{in.Target, in.Timeout}.target(), Text: in.Text, Append: in.Append, Keys: in.Keys})
}

func profile(ctx context.Context, b *browser.Browser, in profileArguments) (browser.Profile, error) {
	recording := browser.Recording{Reload: *cmp.Or(in.Reload, new(in.Seconds == nil && in.Click == "")), Click: in.Click}
	usual := seconds(3)
	if recording.Reload || in.Click != "" {
		usual = 1
	}
	recording.Duration = cmp.Or(in.Seconds, &usual).duration()
	return b.Profile(ctx, recording)
}

func emulate(ctx context.Context, b *browser.Browser, in emulateArguments) (browser.Outcome, error) {
	return b.Emulate(ctx, in.Reset, func(e *browser.Emulation) {
		e.Width, e.Height = cmp.Or(in.Width, e.Width), cmp.Or(in.Height, e.Height)
		e.Density, e.ColorScheme = cmp.Or(in.Density, e.Density), cmp.Or(in.ColorScheme, e.ColorScheme)
		e.Mobile = *cmp.Or(in.Mobile, &e.Mobile)
		if in.ReducedMotion != nil {
			e.ReducedMotion = map[bool]string{true: "reduce", false: "no-preference"}[*in.ReducedMotion]
		}
	})
}
