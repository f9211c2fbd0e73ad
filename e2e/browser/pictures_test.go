package browser_test

import (
	"html"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

// tall is 1,800 px high, in a red, a green and a blue band.
const tall = `<div id=tall style="width: 400px;
	background: linear-gradient(#c00 600px, #0c0 0 1200px, #00c 0); height: 1800px"></div>`

func TestPicturesSayWhatIsCut(t *testing.T) {
	s := newBulkSession(t)
	s.ok("browser_launch", nil)
	s.inNewTab("InAScroller", inAScroller)
	s.inNewTab("InAFrame", inAFrame)
	s.inNewTab("APageThatOverflows", aPageThatOverflows)
}

func inAScroller(s *session) {
	s.open(inline(`<body style="margin: 0"><main style="height: 100vh; overflow: auto">` + tall + `</main>`))
	_, said := s.shoot(args{"fullPage": true}, "Cut: main shows 720 of its 1800 px")
	top, _ := s.shoot(args{"target": "#tall"}, "Cut by main: this shows y=0 to 720 of 1800", "offset=720")
	wantSize(s.t, top, 400, 720)
	wantColour(s.t, top, 5, 595, "#cc0000")
	wantColour(s.t, top, 5, 605, "#00cc00")
	end, last := s.shoot(args{"target": "#tall", "offset": 1440}, "y=1440 to 1800")
	testbed.Lacks(s.t, last, "next part")
	wantSize(s.t, end, 400, 360)
	wantColour(s.t, end, 5, 5, "#0000cc")

	s.t.Log("The scroller itself is paged too, and is left where it was.")
	s.eval("document.querySelector('main').scrollTop = 100")
	middle, _ := s.shoot(args{"target": capture(s.t, said, `target=(e\d+)`), "offset": 720}, "y=720 to 1440 of 1800")
	wantColour(s.t, middle, 5, 475, "#00cc00")
	wantColour(s.t, middle, 5, 485, "#0000cc")
	s.eval("document.querySelector('main').scrollTop", "\n100\n")
}

func inAFrame(s *session) {
	inner := inline(`<body style="margin: 0">` + tall)
	for _, site := range []string{s.site, strings.Replace(s.site, "127.0.0.1", "localhost", 1)} {
		s.open(inline(`<p style="height: 900px"></p><iframe width=500 height=300 src="` +
			html.EscapeString(site+inner) + `"></iframe>`))
		s.shoot(args{"fullPage": true}, "shows 300 of its 1800 px")
		part, _ := s.shoot(args{"target": "#tall", "offset": 500}, "Cut by its frame: this shows y=500 to 800 of 1800")
		wantSize(s.t, part, 400, 300)
		wantColour(s.t, part, 5, 95, "#cc0000")
		wantColour(s.t, part, 395, 105, "#00cc00")
	}
}

func aPageThatOverflows(s *session) {
	const head = `<meta name=viewport content="width=device-width"><body style="margin: 0">`
	const table = `<table id=prices width=700><tr><td>Tea</table>`
	s.open(inline(head + table))
	says := []string{"The page overflows: it is 700 px wide in a viewport of 375", "table#prices"}
	for _, mobile := range []bool{true, false} {
		s.ok("browser_emulate", args{"width": 375, "height": 667, "mobile": mobile}, says...)
		s.shoot(nil, says...)
	}
	s.open(inline(head + `<div style="overflow: auto">` + table + `</div>`))
	_, said := s.shoot(nil)
	testbed.Lacks(s.t, said, "overflows")
}
