package browser

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
)

// maxViewportPixels is a little more than an 8K screen has. Many times that crashes the browser.
const maxViewportPixels = 40e6

// Emulation is what a tab pretends to be. Zero values leave the browser's own.
type Emulation struct {
	Width, Height int
	Density       float64
	Mobile        bool
	// ColorScheme is light or dark, and ReducedMotion is reduce or no-preference.
	ColorScheme, ReducedMotion string
}

// plainEmulation gives a browser without a window a laptop's viewport.
func (b *Browser) plainEmulation() Emulation {
	if b.about.Headless {
		return Emulation{Width: 1280, Height: 720}
	}
	return Emulation{}
}

func (e Emulation) String() string {
	var parts []string
	if e.Width != 0 || e.Height != 0 {
		parts = append(parts, sideName(e.Width)+" × "+sideName(e.Height))
	}
	if e.Density != 0 {
		parts = append(parts, fmt.Sprintf("density %g", e.Density))
	}
	if e.Mobile {
		parts = append(parts, "mobile")
	}
	if e.ColorScheme != "" {
		parts = append(parts, e.ColorScheme)
	}
	if e.ReducedMotion != "" {
		parts = append(parts, map[string]string{"reduce": "reduced motion", "no-preference": "full motion"}[e.ReducedMotion])
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

func sideName(pixels int) string {
	if pixels == 0 {
		return "auto"
	}
	return strconv.Itoa(pixels)
}

// Emulate has change edit the current tab's emulation, after a reset if asked.
// It lasts across navigations, and the tab's pop-ups inherit it.
func (b *Browser) Emulate(ctx context.Context, reset bool, change func(*Emulation)) (Outcome, error) {
	return b.act(ctx, 0, func(a *action) error {
		var now Emulation
		b.locked(func() { now = a.tab.emulation })
		if reset {
			now = b.plainEmulation()
		}
		change(&now)
		if density := cmp.Or(now.Density, 1); float64(now.Width*now.Height)*density*density > maxViewportPixels {
			return fault.New(fault.TooLarge, "%s is more than a browser can draw", now).
				WithHint("Ask for a smaller viewport or density. browser_screenshot with fullPage shows a tall page.")
		}
		a.begin("Emulating %s", now)
		a.report = func() { a.notes = append(a.notes, a.overflowNotes(a.tab.topFrame())...) }
		var replies []*wire.Reply
		b.locked(func() {
			a.tab.emulation = now
			for _, s := range a.tab.sessions {
				replies = append(replies, s.emulate()...)
			}
		})
		return a.awaitInput(replies...)
	})
}

// emulate sends the tab's emulation to one of its sessions. The caller holds the lock.
func (s *session) emulate() []*wire.Reply {
	e := s.tab.emulation
	replies := []*wire.Reply{
		wire.Send(s.Session, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: e.ColorScheme}, {Name: "prefers-reduced-motion", Value: e.ReducedMotion},
		}}),
		wire.Send(s.Session, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: e.Mobile}),
	}
	switch {
	case s != s.tab.main:
	case e.Width == 0 && e.Height == 0 && e.Density == 0 && !e.Mobile:
		replies = append(replies, wire.Send(s.Session, emulation.ClearDeviceMetricsOverride, cdp.Empty{}))
	default:
		replies = append(replies, wire.Send(s.Session, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
			Width: int64(e.Width), Height: int64(e.Height), DeviceScaleFactor: e.Density, Mobile: e.Mobile,
			ScreenWidth: int64(e.Width), ScreenHeight: int64(e.Height),
		}))
	}
	return replies
}
