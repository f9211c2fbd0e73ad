package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// NewTab is the name that asks Navigate for a new tab.
const NewTab = "new"

type tab struct {
	id     string
	target target.ID
	main   *session
	opener *tab

	// sessions are main and those of frames in other processes, parents first.
	sessions []*session
	url      string
	// document is the navigation that brought the page, if we saw it.
	document        navigation
	navigations     map[cdp.FrameID]*navigation
	dialog          *Dialog
	chooser         *page.EventFileChooserOpened
	emulation       Emulation
	snapshot        *snapshot
	crashed, closed bool
	// forbidden is set while it shows a file that the path rules refuse.
	forbidden bool
	// awake is set once it draws and has focus even in the background.
	awake                     bool
	popupsAsked, popupsOpened int
}

func (t *tab) mainFrame() cdp.FrameID { return cdp.FrameID(t.target) }

// findTab returns the named tab, or for "" the current one.
func (b *Browser) findTab(name string) (*tab, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if name == "" && b.current != nil {
		return b.current, nil
	}
	var names []string
	for _, t := range b.tabs {
		if t.id == name || t.id == "t"+name {
			return t, nil
		}
		names = append(names, t.id)
	}
	if len(names) == 0 {
		return nil, fault.New(fault.NotFound, "the browser has no tab").WithHint("Open one with browser_navigate.")
	}
	return nil, fault.New(fault.NotFound, "there is no tab %.40q", name).WithHint("The tabs are %s; browser_tabs describes them.", strings.Join(names, ", "))
}

// PastTab returns the id of a tab that is or was open, for reading what it left. It passes "" through.
func (b *Browser) PastTab(name string) (string, error) {
	var opened int
	b.locked(func() { opened = b.tabCount })
	if number, err := strconv.Atoi(strings.TrimPrefix(name, "t")); err == nil && number >= 1 && number <= opened {
		return "t" + strconv.Itoa(number), nil
	} else if name == "" {
		return "", nil
	}
	_, err := b.findTab(name)
	return "", err
}

// Tab describes a tab.
type Tab struct {
	ID      string  `json:"id"`
	URL     string  `json:"url"`
	Title   string  `json:"title"`
	Current bool    `json:"current"`
	Opener  string  `json:"opener,omitempty"`
	Dialog  *Dialog `json:"dialog,omitempty"`
	Crashed bool    `json:"crashed,omitempty"`
}

func (t Tab) String() string {
	if t.Title == "" {
		return t.ID + " " + capture.ShortURL(t.URL)
	}
	return fmt.Sprintf("%s %s %q", t.ID, capture.ShortURL(t.URL), text.Head(t.Title, 150))
}

// describe asks the browser and not the page, which may be blocked.
func (b *Browser) describe(ctx context.Context, t *tab) Tab {
	ctx, cancel := context.WithTimeout(ctx, briefPatience)
	defer cancel()
	result, err := wire.Call(ctx, b.root(), target.GetTargetInfo, target.GetTargetInfoParams{TargetID: t.target})
	b.mu.Lock()
	defer b.mu.Unlock()
	about := Tab{ID: t.id, URL: capture.Clip(capture.MaskURL(cmp.Or(t.url, "about:blank")), 2000), Current: t == b.current, Dialog: t.dialog, Crashed: t.crashed}
	if err == nil && b.mayShow(result.TargetInfo.URL) && !standsForAddress(result.TargetInfo.Title, t.url) {
		about.Title = result.TargetInfo.Title
	}
	if t.opener != nil {
		about.Opener = t.opener.id
	}
	return about
}

// standsForAddress reports whether a title is the one that the browser gives a page that has none.
func standsForAddress(title, address string) bool {
	parsed, err := url.Parse(address)
	return title == address || (err == nil && strings.HasPrefix(title+"/", parsed.Host+"/"))
}

// Tabs lists the open tabs.
type Tabs struct {
	Tabs []Tab `json:"tabs"`
}

// Tabs returns the open tabs, oldest first.
func (b *Browser) Tabs(ctx context.Context) (Tabs, error) {
	var open []*tab
	b.locked(func() { open = slices.Clone(b.tabs) })
	list := Tabs{Tabs: []Tab{}}
	for _, t := range open {
		list.Tabs = append(list.Tabs, b.describe(ctx, t))
	}
	return list, ctx.Err()
}

// Text renders the tabs for a model.
func (list Tabs) Text() string {
	if len(list.Tabs) == 0 {
		return "No tabs."
	}
	var out strings.Builder
	for _, t := range list.Tabs {
		out.WriteString(t.String())
		if t.Current {
			out.WriteString(" (current)")
		}
		if t.Opener != "" {
			out.WriteString(" (opened by " + t.Opener + ")")
		}
		if t.Crashed {
			out.WriteString(" (crashed)")
		}
		if t.Dialog != nil {
			out.WriteString(" (blocked by " + t.Dialog.String() + ")")
		}
		out.WriteByte('\n')
	}
	return text.Fence(out.String())
}

// switchTo makes the named tab current. It opens one if asked to, or if there is none.
func (b *Browser) switchTo(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, pagePatience)
	defer cancel()
	t, err := b.findTab(name)
	if name == NewTab || (name == "" && err != nil) {
		t, err = b.openTab(ctx)
	} else if name == "" {
		return nil
	}
	if err != nil {
		return err
	}
	b.locked(func() { b.current = t })
	return wire.Send(b.root(), target.ActivateTarget, target.ActivateTargetParams{TargetID: t.target}).Wait(ctx, nil)
}

func (b *Browser) openTab(ctx context.Context) (t *tab, err error) {
	created, err := wire.Call(ctx, b.root(), target.CreateTarget, target.CreateTargetParams{URL: "about:blank"})
	if err == nil {
		err = b.await(ctx, func() bool { t = b.tabOf(created.TargetID); return t != nil })
	}
	return t, err
}

// CloseTab closes a tab without asking its page, and lists those that remain.
func (b *Browser) CloseTab(ctx context.Context, name string) (Tabs, error) {
	t, err := b.findTab(name)
	if err != nil {
		return Tabs{}, err
	}
	var last bool
	if b.locked(func() { last = len(b.tabs) == 1 }); last { // The browser would exit with it.
		_, err = b.openTab(ctx)
	}
	if err == nil {
		_, err = wire.Call(ctx, b.root(), target.CloseTarget, target.CloseTargetParams{TargetID: t.target})
	}
	if err == nil {
		err = b.await(ctx, func() bool { return t.closed })
	}
	if err != nil {
		return Tabs{}, explain(err)
	}
	return b.Tabs(ctx)
}
