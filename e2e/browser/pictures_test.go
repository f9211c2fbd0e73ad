package browser_test

import (
	"html"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

// tall is 1,800 px high, in a red, a green and a blue band.
const tall = `<div id=tall style="width: 400px;
	background: linear-gradient(#c00 600px, #0c0 0 1200px, #00c 0); height: 1800px"></div>`

func TestPictures(t *testing.T) {
	s := newBulkSession(t)
	s.ok("browser_launch", nil)
	s.inNewTab("InAScroller", inAScroller)
	s.inNewTab("InAFrame", inAFrame)
	s.inNewTab("InAScaledFrame", inAScaledFrame)
	s.inNewTab("AFrameThatWasOutOfView", aFrameThatWasOutOfView)
	s.inNewTab("ScreenshotsFitAModel", screenshotsFitAModel)
	s.ok("browser_emulate", args{"reset": true})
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

func inAScaledFrame(s *session) {
	s.open(inline(`<iframe width=500 height=400 style="scale: 0.5; border: 0" src="` +
		html.EscapeString(inline(`<body style="margin: 0">`+tall)) + `"></iframe>`))
	part, said := s.shoot(args{"target": "#tall", "offset": 400}, "y=400 to 800 of 1800", "offset=800")
	testbed.Lacks(s.t, said, "of width")
	wantSize(s.t, part, 200, 200)
	wantColour(s.t, part, 5, 95, "#cc0000")
	wantColour(s.t, part, 5, 105, "#00cc00")
}

// Chrome does not draw a frame of another origin while it is out of view. This one is then slow to draw.
func aFrameThatWasOutOfView(s *session) {
	slow := inline(`<body style="margin: 0"><div id=red style="height: 150px; background: #c00"></div>
		<script>requestAnimationFrame(() => { for (const end = Date.now() + 300; Date.now() < end; ); })</script>`)
	open := func(source string) {
		s.open(inline(`<body style="margin: 0"><div style="height: 1500px"></div>
			<iframe id=far style="display: block; border: 0" ` + source + `></iframe>`))
	}
	wantRedEnd := func(shot args) {
		s.t.Helper()
		picture, said := s.shoot(shot)
		testbed.Lacks(s.t, said, "blank")
		wantColour(s.t, picture, 5, picture.Bounds().Dy()-5, "#cc0000")
	}
	otherSite, otherPort := strings.Replace(s.site, "127.0.0.1", "localhost", 1), serve(s.t)
	for _, origin := range []string{otherSite, otherPort} {
		source := `src="` + html.EscapeString(origin+slow) + `"`
		open(source)
		wantRedEnd(args{"target": "#far >>> #red"})

		open(source)
		_, top := s.shoot(nil)
		testbed.Lacks(s.t, top, "blank")
		s.eval("far.scrollIntoView()")
		wantRedEnd(nil)

		open(source)
		_, said := s.shoot(args{"fullPage": true}, "iframe#far is out of view, so it may be blank")
		wantRedEnd(args{"target": capture(s.t, said, `target=(e\d+)`)})
	}
	open(`srcdoc="<body style='background: #c00'>"`)
	wantRedEnd(args{"fullPage": true})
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

func screenshotsFitAModel(s *session) {
	t := s.t
	s.open(inline(`<body style="margin: 0"><div style="height: 29900px; background: #00c"></div><div id=end style="height: 100px; width: 300px; background: #0c0"></div>`))
	s.fails("browser_emulate", args{"width": 4000, "height": 4000, "deviceScaleFactor": 2}, "too_large")
	s.ok("browser_emulate", args{"deviceScaleFactor": 2})
	top, _ := s.shoot(args{"fullPage": true}, "y=0 to 2000 of 30000", "offset=2000", "Scaled down")
	wantSize(t, top, 1280, 2000)
	wantColour(t, top, 10, 1990, "#0000cc")
	bottom, said := s.shoot(args{"fullPage": true, "offset": 29000}, "y=29000 to 30000")
	testbed.Lacks(t, said, "next part")
	wantColour(t, bottom, 10, 990, "#00cc00")
	s.fails("browser_screenshot", args{"fullPage": true, "offset": 30000}, "invalid_range")

	element, _ := s.shoot(args{"target": "#end"})
	wantSize(t, element, 600, 200)
	wantColour(t, element, 1, 1, "#00cc00")
	viewport, _ := s.shoot(nil, "Scaled down")
	wantSize(t, viewport, 2000, 1125)
	wantColour(t, viewport, 10, 1120, "#00cc00")
	s.eval("[innerWidth, innerHeight, devicePixelRatio]", "[1280,720,2]")

	s.ok("browser_save_screenshot", args{"file": "tall.png", "fullPage": true}, "y=0 to 16000")
	file, err := os.Open(filepath.Join(s.project, "tall.png"))
	testbed.Must(t, err)
	defer file.Close()
	if size, err := png.DecodeConfig(file); err != nil || size.Height != 16000 {
		t.Fatalf("saved %+v, %v", size, err)
	}

	t.Log("An element is not left under a sticky header.")
	s.open(inline(`<header style="position: sticky; top: 0; height: 60px; background: #c00"></header>
		<p id=top style="height: 40px; background: #0c0"></p><div style="height: 3000px"></div>`))
	s.eval("scrollTo(0, 2000)")
	element, _ = s.shoot(args{"target": "#top"})
	wantColour(t, element, 5, 5, "#00cc00")

	t.Log("Noise does not compress, so it goes to the model as a JPEG.")
	s.open(inline(`<canvas id=c width=2560 height=1440 style="width: 100%"></canvas><script>const noise = new ImageData(2560, 1440);
		const pixels = new Uint32Array(noise.data.buffer); for (let i = 0; i < pixels.length; i++) pixels[i] = 0xff000000 | Math.random() * 0x1000000;
		 c.getContext("2d").putImageData(noise, 0, 0)</script>`))
	noise, _ := s.shoot(nil)
	wantSize(t, noise, 2000, 1125)
}
