// Package browser_test drives a real Chromium through `bridge mcp`.
package browser_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/coder/websocket"

	"session-bridge/internal/testbed"
)

type args = testbed.Args

// serve starts the site in testdata, with the routes that misbehave.
func serve(t *testing.T) string {
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/html", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<!DOCTYPE html>", r.FormValue("is")) })
	mux.HandleFunc("/api/holidays", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `["2026-01-01"]`) })
	mux.HandleFunc("/api/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	})
	mux.HandleFunc("/api/orders", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		http.SetCookie(w, &http.Cookie{Name: "renewed", Value: "set-secret", HttpOnly: true})
		http.Error(w, `{"error":"quantity must be a number"}`, http.StatusUnprocessableEntity)
	})
	mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			kind, data, _ := conn.Read(t.Context())
			_ = conn.Write(t.Context(), kind, append([]byte("heard "), data...))
			_ = conn.Close(websocket.StatusNormalClosure, "")
		}
	})
	mux.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "basic-secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="staff"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "<!DOCTYPE html><title>Staff</title>")
	})
	mux.Handle("/moved", http.RedirectHandler("/done.html", http.StatusFound))
	mux.HandleFunc("/nothing", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(1500 * time.Millisecond) // longer than an action waits for a mere request
		fmt.Fprint(w, "<!DOCTYPE html><title>Slow</title>At last")
	})
	mux.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// A session is one `bridge mcp` in a project. It logs its calls, which show when a test fails.
type session struct {
	*testbed.MCP
	t             *testing.T
	bed           *testbed.Bed
	project, site string
}

// newSession also makes its test a parallel one, since each has its own browser and site.
func newSession(t *testing.T) *session {
	testbed.Program(t, "chromium")
	t.Parallel()
	bed := testbed.New(t)
	return (&session{t: t, bed: bed, project: bed.Dir("project"), site: serve(t)}).another()
}

// another starts a second session in the same project.
func (s *session) another() *session {
	other := *s
	other.MCP = s.bed.MCP(s.project, "--approvals", "client")
	return &other
}

// launch starts a session whose browser shows a page of the site.
func launch(t *testing.T, path string) *session {
	s := newSession(t)
	s.ok("browser_launch", args{"url": s.site + path}, "Launched Chrome/")
	return s
}

// ok calls a tool that must succeed and say every part.
func (s *session) ok(tool string, arguments args, parts ...string) string {
	s.t.Helper()
	return s.check(tool, arguments, s.OK(tool, arguments), parts)
}

// fails calls a tool that must fail with the code and say every part.
func (s *session) fails(tool string, arguments args, code string, parts ...string) string {
	s.t.Helper()
	return s.check(tool, arguments, s.Fails(tool, arguments, code), parts)
}

func (s *session) check(tool string, arguments args, said string, parts []string) string {
	s.t.Helper()
	s.t.Logf("%s %.150s\n%.1800s", tool, fmt.Sprint(arguments), said)
	testbed.Contains(s.t, said, parts...)
	return said
}

func (s *session) open(path string, parts ...string) string {
	s.t.Helper()
	return s.ok("browser_navigate", args{"url": s.site + path}, parts...)
}

func (s *session) click(target string, parts ...string) string {
	s.t.Helper()
	return s.ok("browser_click", args{"target": target}, parts...)
}

func (s *session) tree(parts ...string) string {
	s.t.Helper()
	return s.ok("browser_ax_tree", nil, parts...)
}

func (s *session) eval(expression string, parts ...string) string {
	s.t.Helper()
	return s.ok("browser_evaluate", args{"expression": expression}, parts...)
}

// shoot takes a screenshot, and returns its inline image and its text.
func (s *session) shoot(arguments args, parts ...string) (image.Image, string) {
	s.t.Helper()
	result := s.Call("browser_screenshot", arguments)
	s.check("browser_screenshot", arguments, result.Text(), parts)
	for _, block := range result.Content {
		if block.Type == "image" {
			picture, format, err := image.Decode(bytes.NewReader(block.Data))
			if err != nil || block.MIMEType != "image/"+format || len(block.Data) > 5_000_000*3/4 {
				s.t.Fatalf("%d bytes of %s, announced as %s: %v", len(block.Data), format, block.MIMEType, err)
			}
			return picture, result.Text()
		}
	}
	s.t.Fatalf("no image in: %s", result.Text())
	return nil, ""
}

func wantSize(t *testing.T, picture image.Image, width, height int) {
	t.Helper()
	if size := picture.Bounds().Size(); size != image.Pt(width, height) {
		t.Fatalf("the image is %v, want %d × %d", size, width, height)
	}
}

func wantColour(t *testing.T, picture image.Image, x, y int, want string) {
	t.Helper()
	c := color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)
	if got := fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B); got != want {
		t.Fatalf("the pixel at %d,%d is %s, want %s", x, y, got, want)
	}
}

// capture returns the pattern's first group.
func capture(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%.3000s", pattern, text)
	}
	return match[1]
}

func number(t *testing.T, text, pattern string) int {
	t.Helper()
	n, err := strconv.Atoi(capture(t, text, pattern))
	testbed.Must(t, err)
	return n
}

// refOf returns the ref on the first line that has the words.
func refOf(t *testing.T, text, words string) string {
	t.Helper()
	return capture(t, text, regexp.QuoteMeta(words)+`.*\[(e\d+)\]`)
}

// inline is the path of a page that has the given HTML.
func inline(html string) string {
	return "/html?is=" + url.QueryEscape(html)
}
