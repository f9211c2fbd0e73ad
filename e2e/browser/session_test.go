package browser_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"regexp"
	"strconv"
	"testing"

	"session-bridge/internal/testbed"
)

type args = testbed.Args

// A session is one `bridge mcp` in a project. It logs its calls, which show when a test fails.
type session struct {
	*testbed.MCP
	t                     *testing.T
	bed                   *testbed.Bed
	binary, project, site string
}

func newSession(t *testing.T) *session { return newSessionOf(t, testbed.Binary) }

// newBulkSession does without the race detector, under which megabytes of JSON take many times as long.
func newBulkSession(t *testing.T) *session { return newSessionOf(t, testbed.PlainBinary) }

// newSessionOf also makes its test a parallel one, since each has its own browser and site.
func newSessionOf(t *testing.T, binary func(testing.TB) string) *session {
	testbed.Program(t, "chromium")
	t.Parallel()
	bed := testbed.New(t)
	return (&session{t: t, bed: bed, binary: binary(t), project: bed.Dir("project"), site: serve(t)}).another()
}

// another starts a second session in the same project.
func (s *session) another() *session {
	other := *s
	other.MCP = s.bed.ConnectMCP(s.bed.Command(s.project, s.binary, "mcp", "--approvals", "client"), nil)
	return &other
}

// launch starts a session whose browser shows a page of the site.
func launch(t *testing.T, path string) *session {
	s := newSession(t)
	s.ok("browser_launch", args{"url": s.site + path}, "Launched Chrome/")
	return s
}

// inNewTab runs a subtest that needs no browser of its own, which saves a second.
func (s *session) inNewTab(name string, test func(*session)) {
	s.t.Run(name, func(t *testing.T) {
		sub := *s
		sub.MCP, sub.t = s.In(t), t
		tab := capture(t, sub.ok("browser_navigate", args{"tab": "new"}), `Page: (t\d+)`)
		defer sub.Call("browser_close", args{"tab": tab})
		test(&sub)
	})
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
