package browser_test

import (
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"session-bridge/internal/testbed"
)

// TestTour takes a component through a day's checks, on one browser.
func TestTour(t *testing.T) {
	const story = "/story.html?id=components-datepicker"
	s := launch(t, story+"--default&viewMode=story")

	t.Log("Read the date input, type into it, press Escape, and capture it in dark mode.")
	input := s.ok("browser_ax_tree", args{"target": "my-date-input"}, `combobox "Start date" collapsed`)
	testbed.Lacks(t, input, "Next month", "generic")
	s.ok("browser_type", args{"target": "my-date-input", "text": "2026"})
	s.tree(`value="2026"`, "expanded")
	s.ok("browser_type", args{"target": "my-date-input >>> input", "text": "2026-01-15", "keys": []string{"Escape"}}, "Typed 10 characters")
	s.tree(`combobox "Start date" value="2026-01-15" focused collapsed`)
	light, _ := s.shoot(nil)
	wantColour(t, light, 5, 5, "#ffffff")
	s.ok("browser_emulate", args{"colorScheme": "dark"}, "dark")
	dark, said := s.shoot(nil)
	wantSize(t, dark, 1280, 720)
	wantColour(t, dark, 5, 5, "#101820")
	s.ok("browser_save_screenshot", args{"file": "shots/dark.png"})
	for _, path := range []string{capture(t, said, `(/\S+\.png)`), filepath.Join(s.project, "shots", "dark.png")} {
		file, err := os.Open(path)
		testbed.Must(t, err)
		saved, err := png.Decode(file)
		testbed.Must(t, err)
		wantColour(t, saved, 5, 5, "#101820")
		testbed.Must(t, file.Close())
	}

	t.Log("Compare the default and the disabled story.")
	s.open(story + "--disabled")
	s.tree(`combobox "Start date" disabled`, `button "Next month" disabled`)
	s.open(story + "--default")
	enabled := s.tree(`button "Next month" [`)

	t.Log("Click the next month, and check the console.")
	complaints := []string{"error: No holidays for February {year: 2026}", "Uncaught TypeError", "nextMonth"}
	s.click(refOf(t, enabled, "Next month"), complaints...)
	s.tree(`heading "February 2026" level=2`)
	s.ok("browser_console", args{"level": "error"}, complaints...)
	s.ok("bridge_events", args{"source": "browser"}, complaints...)

	t.Log("Reload with reduced motion on a phone.")
	s.ok("browser_emulate", args{"width": 375, "height": 667, "mobile": true, "reducedMotion": true}, "375 × 667, mobile, dark, reduced motion")
	s.ok("browser_navigate", args{"reload": true})
	s.tree("Loaded at 375x667, reduced motion, 1 touch points")
	phone, _ := s.shoot(nil)
	wantSize(t, phone, 375, 667)
	s.click("#next", "No holidays")
	s.ok("browser_emulate", args{"reset": true})

	t.Log("Record the requests of a reload.")
	s.ok("cdp_subscribe", args{"events": []string{"Network.*"}})
	s.ok("browser_navigate", args{"reload": true})
	recorded := s.ok("bridge_events", args{"source": "cdp"}, "Network.requestWillBeSent", "Network.responseReceived", "story.html")
	testbed.Lacks(t, recorded, "Page.frameNavigated")
	s.ok("bridge_events", args{"source": "cdp", "filter": "/api/holidays"}, "Network.requestWillBeSent")
	s.tree("Loaded at 1280x720, full motion, 0 touch points")

	t.Log("Count the nodes and the heap.")
	s.ok("cdp_send", args{"method": "Performance.enable"})
	metrics := s.ok("cdp_send", args{"method": "Performance.getMetrics"})
	if number(t, metrics, `"Nodes","value":(\d+)`) < 20 || number(t, metrics, `"JSHeapUsedSize","value":(\d+)`) < 100_000 {
		t.Fatal("the metrics are too small for this page")
	}

	s.ok("browser_close", nil, "Closed")
	s.fails("browser_ax_tree", nil, "no_browser", "browser_launch")
}
