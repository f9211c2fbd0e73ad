package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/secret"
	"session-bridge/internal/text"
)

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
	ctx, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	result, err := wire.Call(ctx, b.root(), target.GetTargetInfo, target.GetTargetInfoParams{TargetID: t.target})
	b.mu.Lock()
	defer b.mu.Unlock()
	about := Tab{ID: t.id, URL: text.Clip(secret.MaskURL(cmp.Or(t.url, "about:blank")), 2000), Current: t == b.current, Dialog: t.dialog, Crashed: t.crashed}
	if err == nil && b.mayShow(result.TargetInfo.URL) && !isDefaultTitle(result.TargetInfo.Title, t.url) {
		about.Title = result.TargetInfo.Title
	}
	if t.opener != nil {
		about.Opener = t.opener.id
	}
	return about
}

// isDefaultTitle reports whether a title is the one that the browser gives a page that has none.
func isDefaultTitle(title, address string) bool {
	parsed, err := url.Parse(address)
	return title == address || (err == nil && (title == parsed.Hostname() || strings.HasPrefix(title+"/", parsed.Host+"/")))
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
