package browser_test

import (
	"bufio"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// launchProcess launches the session's browser, and identifies its process.
func (s *session) launchProcess(arguments args) proc.ID {
	s.t.Helper()
	process, ok := proc.Find(number(s.t, s.ok("browser_launch", arguments), `pid (\d+)`))
	if !ok {
		s.t.Fatal("the browser does not run")
	}
	return process
}

func awaitEnd(t *testing.T, process proc.ID) {
	t.Helper()
	testbed.Eventually(t, "the browser to end", func() bool { return process.Life() == proc.Ended })
}

func (s *session) throwawayProfiles() []string {
	return statedir.Names(filepath.Join(s.bed.State, "browser", "throwaway"))
}

func TestTwoSessionsAndACrash(t *testing.T) {
	first := newSession(t)
	second := first.another()
	crashing := first.launchProcess(args{"url": first.site + "/shop.html", "profile": "work"})
	second.fails("browser_launch", args{"profile": "Work"}, "profile_in_use")
	second.ok("browser_launch", args{"url": second.site + "/done.html"})
	second.eval("document.cookie", `""`)
	buy := refOf(t, first.tree(), "Buy")

	waiting := first.Begin("browser_wait", args{"text": "never", "timeoutSeconds": 50})
	testbed.Must(t, syscall.Kill(crashing.PID, syscall.SIGKILL))
	testbed.Contains(t, waiting.Result().Text(), "no_browser", "crashed")
	second.tree("Thank you")
	first.ok("browser_launch", args{"url": first.site + "/form.html", "profile": "work"}, "Launched")
	first.tree("Place order")
	first.fails("browser_click", args{"target": buy}, "stale")

	second.ok("browser_launch", args{"url": second.site + "/form.html"}, "Already open", `"Order"`)
	second.fails("browser_launch", args{"profile": "other"}, "already_open", "browser_close")
	second.ok("browser_close", nil)
	if left := second.throwawayProfiles(); len(left) > 0 {
		t.Fatalf("profiles are left: %v", left)
	}
}

func TestTheOwnerIsKilled(t *testing.T) {
	owner := newSession(t)
	launched := owner.launchProcess(args{"url": owner.site + "/dialogs.html"})
	owner.click("#guard")
	owner.click("#confirm", "Delete it?")
	owner.Kill()
	awaitEnd(t, launched)

	guest := owner.another()
	browser, endpoint := guest.startOwnBrowser(guest.site + "/done.html")
	guest.ok("browser_connect", args{"url": endpoint}, "Attached", "Not shared")
	guest.ok("browser_wait", args{"text": "Thank you"})
	guest.ok("browser_close", nil, "still running")
	guest.ok("browser_connect", args{"url": strings.TrimPrefix(endpoint, "http://127.0.0.1:")})
	guest.ok("browser_connect", args{"url": endpoint}, "Already open")
	guest.open("/form.html")
	guest.ok("browser_navigate", args{"back": true}, `"Done"`) // from the back-forward cache, which a launched browser has off
	guest.ok("browser_navigate", args{"forward": true}, `"Order"`)
	guest.ok("browser_type", args{"target": "#name", "text": "unsaved work"})
	guest.Kill()

	next := owner.another()
	next.ok("browser_connect", args{"url": endpoint})
	next.tree("unsaved work")
	if browser.Ended() {
		t.Fatal("the attached browser has ended")
	}
	next.ok("browser_close", nil)

	t.Log("The next launch removes the killed owner's profile, and a clean exit its own.")
	last := next.launchProcess(nil)
	testbed.Eventually(t, "one profile", func() bool { return len(next.throwawayProfiles()) == 1 })
	next.Close()
	awaitEnd(t, last)
	testbed.Eventually(t, "no profile", func() bool { return len(next.throwawayProfiles()) == 0 })
}

// startOwnBrowser starts a browser as its user would, and returns its debugging port.
func (s *session) startOwnBrowser(address string) (*testbed.Process, string) {
	profile := s.bed.Dir("own-profile")
	flags := []string{"--headless", "--remote-debugging-port=0", "--user-data-dir=" + profile, "--no-first-run", "--disable-background-networking", "--disable-component-update"}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	cmd := s.bed.Command(s.project, testbed.Program(s.t, "chromium"), append(flags, address)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	browser := s.bed.Start(cmd)
	s.t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	testbed.Eventually(s.t, "the debugging port", func() bool { return strings.Contains(browser.Stderr.String(), "/devtools/browser/") })
	return browser, "http://" + capture(s.t, browser.Stderr.String(), `ws://([\d.:]+)/`)
}

func TestAnAttachedBrowserKeepsItsUsersFilesPrivate(t *testing.T) {
	s := newSession(t)
	_, endpoint := s.startOwnBrowser("file://" + s.bed.Write("diary.html", "<title>PRIVATE</title>PRIVATE<script>console.log('PRIVATE')</script>"))
	seen := s.ok("browser_connect", args{"url": endpoint})
	testbed.Eventually(t, "the file to load", func() bool { return strings.HasPrefix(s.Call("browser_ax_tree", nil).Text(), "denied") })
	seen += s.fails("browser_screenshot", nil, "denied") + s.fails("browser_wait", args{"text": "private"}, "denied") +
		s.ok("browser_tabs", nil) + s.ok("browser_console", nil) + s.ok("bridge_events", nil)
	testbed.Lacks(t, seen+s.fails("browser_profile", nil, "denied"), "PRIVATE")
}

func TestANamedProfileKeepsLogins(t *testing.T) {
	s := newSession(t)
	named := args{"url": s.site + "/done.html", "profile": "work"}
	s.ok("browser_launch", named, "profile work", "Not shared")
	s.eval(`document.cookie = "session=1"; document.cookie = "lasting=1; max-age=999"; localStorage.token = "t"`)
	s.ok("browser_navigate", args{"tab": "new", "url": s.site + "/form.html"})
	s.ok("browser_close", nil)
	s.ok("browser_launch", named)
	s.eval("[document.cookie, localStorage.token]", `["session=1; lasting=1","t"]`)
	testbed.Lacks(t, s.ok("browser_tabs", nil), "t2")

	s.eval(`document.cookie = "late=1"`)
	s.Kill()
	s = s.another()
	s.ok("browser_launch", named)
	s.eval("document.cookie", "late=1")
	s.fails("browser_launch", args{"profile": "../../x"}, "already_open")
	s.ok("browser_close", nil)
	s.fails("browser_launch", args{"profile": "../../x"}, "invalid_argument")
	if statedir.Exists(filepath.Join(s.bed.Home, ".config", "chromium", "Default")) {
		t.Fatal("the user's own profile was touched")
	}
}

func TestClosingWaitsForALaunch(t *testing.T) {
	s := newSession(t)
	s.Begin("browser_launch", nil)
	testbed.Eventually(t, "a profile", func() bool { return len(s.throwawayProfiles()) == 1 })
	s.ok("browser_close", nil, "Closed")
	s.fails("browser_tabs", nil, "no_browser")
}

// startDisplay gives the sessions that start from now on a screen.
func (s *session) startDisplay() {
	t := s.t
	display := s.bed.Command(s.project, testbed.Program(t, "Xvfb"), "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp")
	display.Cancel = func() error { return display.Process.Signal(syscall.SIGTERM) }
	announced, err := display.StdoutPipe()
	testbed.Must(t, err)
	testbed.Must(t, display.Start())
	t.Cleanup(func() { _, _ = display.Cancel(), display.Wait() })
	screen, err := bufio.NewReader(announced).ReadString('\n')
	testbed.Must(t, err)
	s.bed.Setenv("DISPLAY", ":"+strings.TrimSpace(screen))
}

func TestAWindowWhereThereIsADisplay(t *testing.T) {
	s := newSession(t)
	s.fails("browser_launch", args{"headless": false}, "unsupported", "no display")

	s.startDisplay()

	s = s.another()
	s.ok("browser_launch", args{"url": s.site + "/story.html"}, "in a window")
	testbed.Lacks(t, s.eval("navigator.userAgent"), "Headless")
	s.ok("browser_navigate", args{"tab": "new"})
	s.shoot(args{"tab": "t1"})
	s.ok("browser_navigate", args{"tab": "t1"})
	s.click("#next", "No holidays")
	s.ok("browser_emulate", args{"width": 375, "height": 667})
	phone, _ := s.shoot(nil)
	wantSize(t, phone, 375, 667)
}

func TestWithoutABrowser(t *testing.T) {
	s := newSession(t)
	s.fails("browser_screenshot", nil, "no_browser", "browser_launch")
	if statedir.Exists(filepath.Join(s.bed.State, "browser")) {
		t.Fatal("a read started a browser")
	}
	testbed.Contains(t, s.bed.Bridge(s.project, "call", "browser_launch").Exits(1).Stderr, "bridge mcp")
	testbed.Contains(t, s.bed.Bridge(s.project, "doctor", "--json").Stdout, "Chromium 1")

	s.fails("browser_connect", args{"url": closedPort(t)}, "no_browser", "connection refused", "--remote-debugging-port")
	s.fails("browser_connect", args{"url": s.site}, "no_browser", "not a browser's debugging port")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer silent.Close()
	s.fails("browser_connect", args{"url": silent.Addr().String()}, "no_browser", "does not answer")

	broken := s.bed.Write("broken-chrome", "#!/bin/sh\necho 'libnss3.so: cannot open shared object file' >&2\nexit 127\n")
	testbed.Must(t, os.Chmod(broken, 0o700))
	s.bed.Setenv("PATH", s.bed.Dir("empty"))
	for program, said := range map[string]string{"": "was not found", "/no/such/chrome": "/no/such/chrome", broken: "libnss3.so"} {
		s.bed.Setenv("BRIDGE_CHROME", program)
		s.another().fails("browser_launch", nil, "no_browser", said, "BRIDGE_CHROME")
	}
	s.bed.Setenv("BRIDGE_CHROME", broken)
	testbed.Contains(t, s.bed.Bridge(s.project, "doctor", "--json").Stdout, "does not run")
}
