package browser_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"session-bridge/internal/testbed"
)

// A script whose first line comes from line 3 of its source.
const (
	failing    = "function fail() { console.error(new Error('Boom')) }\n"
	failingMap = `{"version":3,"sources":["src/app.ts"],"sourcesContent":["\n\nfail()"],"mappings":"AAEA"}`
)

// A mapSite serves that script with each way of linking a map, and of failing to.
type mapSite struct {
	*httptest.Server
	mapReads, builds atomic.Int32
}

func serveMaps(t *testing.T, elsewhere string) *mapSite {
	site := &mapSite{}
	links := map[string]string{
		"linked": "good.map", "rebuilt": "good.map", "cached": "good.map", "missing": "missing.map", "broken": "broken.map",
		"huge": "huge.map", "foreign": elsewhere + "/good.map", "local": "file:///good.map",
		"inline": "data:application/json;base64," + base64.StdEncoding.EncodeToString([]byte(failingMap)),
	}
	site.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, isScript := strings.CutSuffix(r.URL.Path[1:], ".js")
		switch {
		case name == "":
			http.SetCookie(w, &http.Cookie{Name: "staff", Value: "1"})
			fmt.Fprintf(w, `<!DOCTYPE html><script src=%s.js></script><button onclick="fail()">Go</button>`, r.URL.RawQuery)
		case name == "cached" && r.Header.Get("If-None-Match") != "":
			w.WriteHeader(http.StatusNotModified)
		case isScript:
			w.Header().Set("Cache-Control", "no-cache")
			w.Header().Set("ETag", `"1"`)
			if name == "header" {
				w.Header().Set("SourceMap", "/good.map")
			}
			if name == "evaluated" {
				fmt.Fprintf(w, "eval(%q)", failing+"//# sourceURL=bundle:///app.js\n//# sourceMappingURL="+links["inline"])
			} else if fmt.Fprint(w, failing); links[name] != "" {
				fmt.Fprint(w, "//# sourceMappingURL=", links[name])
			}
			if name == "rebuilt" {
				fmt.Fprint(w, "\n// build ", site.builds.Add(1))
			}
		case name == "good.map":
			if site.mapReads.Add(1); r.Header.Get("Cookie") == "staff=1" {
				fmt.Fprint(w, failingMap)
			}
		case name == "broken.map":
			fmt.Fprint(w, "<!DOCTYPE html>")
		case name == "huge.map":
			w.Header().Set("Content-Length", fmt.Sprint(len(failingMap)+32<<20))
			fmt.Fprint(w, failingMap, strings.Repeat(" ", 32<<20))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(site.Close)
	return site
}

func TestSourceMaps(t *testing.T) {
	s := newBulkSession(t)
	elsewhere := serveMaps(t, "")
	site := serveMaps(t, elsewhere.URL)
	s.bed.Write("project/src/app.ts", "\ufeff\r\n\r\nfail()")
	const mapped = "at fail (src/app.ts:3:1)\n"

	s.ok("browser_launch", args{"url": site.URL + "/?linked"})
	s.eval("fail()")
	if s.tree(); site.mapReads.Load() != 0 {
		t.Fatal("a map was read before any position was shown")
	}
	s.open("/done.html")
	s.ok("browser_console", nil, mapped)
	if s.ok("browser_console", nil, mapped); site.mapReads.Load() != 1 {
		t.Fatalf("the map was read %d times", site.mapReads.Load())
	}

	for _, c := range [][2]string{
		{"inline", mapped}, {"header", mapped}, {"evaluated", mapped}, {"cached", mapped}, {"cached", mapped},
		{"bare", "/bare.js:1:33) [no source map]"},
		{"missing", "/missing.js:1:33) [source map not read: HTTP 404]"},
		{"broken", "[source map not read: it is no source map of version 3]"},
		{"huge", "[source map not read: it is over 32 MB]"},
		{"rebuilt", "[source map not read: the script was rebuilt after the page loaded it]"},
		{"foreign", "[source map not read: it is on another origin"},
		{"local", "[source map not read: it is on another origin"},
	} {
		s.ok("browser_navigate", args{"url": site.URL + "/?" + c[0]})
		s.click("button", c[1])
	}
	if elsewhere.mapReads.Load() != 0 {
		t.Fatal("a map was fetched from another origin")
	}
	testbed.Lacks(t, s.ok("browser_network", nil), ".map")

	t.Log("Looking for an evaluated script leaves no debugger behind.")
	s.ok("browser_navigate", args{"url": site.URL + "/?evaluated"})
	s.click("button", mapped)
	testbed.Lacks(t, s.eval("debugger; 6 * 7", "42"), "paused")

	t.Log("A local page's map obeys the path rules.")
	s.bed.Write("project/app.map", failingMap)
	s.bed.Write("outside.map", failingMap)
	s.bed.Write("project/page.html", `<script src=app.js></script><button onclick="fail()">Go</button>`)
	for link, want := range map[string]string{"app.map": mapped, "../outside.map": "outside the workspace"} {
		s.bed.Write("project/app.js", failing+"//# sourceMappingURL="+link)
		s.ok("browser_navigate", args{"url": "page.html"})
		s.click("button", want)
	}
}

// TestAnAttachedBrowser starts with a page that was loaded before anything listened.
func TestAnAttachedBrowser(t *testing.T) {
	s := newSession(t)
	site := serveMaps(t, "")
	s.bed.Write("project/src/app.ts", "\n\nfail()")
	_, endpoint := s.startOwnBrowser(site.URL + "/?linked")
	s.ok("browser_connect", args{"url": endpoint})
	s.ok("browser_wait", args{"text": "Go", "timeoutSeconds": 30})
	s.ok("browser_close", nil)
	s.ok("browser_connect", args{"url": endpoint})
	s.click("button", "at fail (src/app.ts:3:1)")

	aPasswordPromptHoldsNothingUp(s)
	interceptionIsLentAndTakenBack(s, false)
}
