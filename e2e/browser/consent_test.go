package browser_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/browser/chrome"
	"session-bridge/internal/testbed"
)

// TestTheUsersOwnBrowserAsksForConsent runs a browser in which chrome://inspect/#remote-debugging is turned on.
func TestTheUsersOwnBrowserAsksForConsent(t *testing.T) {
	s := newSession(t)
	s.fails("browser_connect", nil, "unsupported", "chrome://inspect/#remote-debugging")

	s.startDisplay()
	profile := filepath.Join(s.bed.Getenv("HOME"), ".config", "chromium")
	testbed.Must(t, os.MkdirAll(profile, 0o700))
	const settings = `{"devtools": {"remote_debugging": {"user-enabled": true}}}`
	testbed.Must(t, os.WriteFile(filepath.Join(profile, "Local State"), []byte(settings), 0o600))
	// The browser takes the port that it had last time, if that is free.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	_, port, _ := net.SplitHostPort(free.Addr().String())
	testbed.Must(t, free.Close())
	testbed.Must(t, os.WriteFile(filepath.Join(profile, "DevToolsActivePort"), []byte(port+"\n/"), 0o600))
	flags := append(chrome.BaseFlags(false), "--no-first-run", "--password-store=basic", s.site+"/done.html")
	cmd := s.bed.Command(s.project, testbed.Program(t, "chromium"), flags...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.bed.Start(cmd)
	t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	xdotool := func(words ...string) string {
		return s.bed.Run(s.bed.Command(s.project, testbed.Program(t, "xdotool"), words...)).Stdout
	}
	testbed.Eventually(t, "the browser's port and window", func() bool {
		announced, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		port, _, _ = strings.Cut(string(announced), "\n")
		return strings.Contains(string(announced), "/devtools/") && xdotool("search", "--name", "Done") != ""
	})

	// Nothing outside the browser shows that its dialog is up, and the dialog ignores keys at first.
	// So the keys are tried until they count. Escape ends an attempt in which they came too early.
	answer := func(arguments args, keys ...string) (said string) {
		call, answered := s.Begin("browser_connect", arguments), make(chan string, 1)
		go func() { answered <- call.Await().Text() }()
		xdotool(append([]string{"search", "--name", "Done", "windowfocus", "sleep", "1.5", "key", "--window", "0"}, keys...)...)
		for {
			select {
			case said = <-answered:
				return said
			case <-time.After(2 * time.Second):
				xdotool("key", "Escape")
			}
		}
	}
	testbed.Contains(t, answer(nil, "Escape"), "denied", "did not allow")
	testbed.Eventually(t, "the connection to be allowed", func() bool {
		return strings.HasPrefix(answer(args{"url": port}, "Tab", "Return"), "Attached to Chrome/")
	})
	s.tree("Thank you")
}
