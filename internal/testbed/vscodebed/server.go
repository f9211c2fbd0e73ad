// Package vscodebed runs real VS Code in a testbed.Bed: code-server, with its
// windows in headless Chromium and the packaged extension installed.
//
// Proposed APIs are refused until Window.AllowProposals.
// A window takes ten seconds to open, so tests share one as subtests.
package vscodebed

import (
	"archive/zip"
	"context"
	"embed"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/chromedp/chromedp"

	"session-bridge/internal/testbed"
)

//go:embed driver
var driver embed.FS

// Server is a running code-server, and the browser for its windows.
type Server struct {
	bed     *testbed.Bed
	url     string
	sockets string
}

// Start runs VS Code with settings that keep it quiet and offline, and then the given ones.
func Start(bed *testbed.Bed, settings map[string]any) *Server {
	t := bed.T
	t.Helper()
	testbed.Program(t, "chromium")
	program := stock(bed)
	command := func(args ...string) *exec.Cmd {
		return bed.Command(bed.Root, program[0], append(program[1:], args...)...)
	}
	s := &Server{bed: bed, sockets: bed.Dir("drivers")}
	all := map[string]any{
		"workbench.startupEditor": "none", "telemetry.telemetryLevel": "off", "update.mode": "none",
		"extensions.autoCheckUpdates": false, "extensions.autoUpdate": false, "remote.autoForwardPorts": false,
		"typescript.disableAutomaticTypeAcquisition": true, "npm.fetchOnlinePackageInfo": false, "json.schemaDownload.enable": false,
		"files.autoSave": "off", "editor.cursorBlinking": "solid", "editor.minimap.enabled": false,
		"workbench.secondarySideBar.defaultVisibility": "hidden", "window.confirmBeforeClose": "never",
		// Without a GPU, every animation costs a good part of a core.
		"workbench.reduceMotion": "on",
	}
	maps.Copy(all, settings)
	encoded, err := json.Marshal(all)
	testbed.Must(t, err)
	bed.Write(filepath.Join(bed.Home, ".local/share/code-server/User/settings.json"), string(encoded))

	bed.Setenv("EXTENSIONS_GALLERY", "{}")
	extension := filepath.Join(bed.Root, "bridge.vsix")
	bed.Bridge(bed.Root, "install", "--vsix", extension).Exits(0)
	bed.Run(command("--install-extension", extension, "--install-extension", packDriver(bed))).Exits(0)

	s.listen(command("--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check",
		"--disable-workspace-trust", "--disable-getting-started-override", "--disable-proxy", "--ignore-last-opened"))
	return s
}

// listen starts code-server, and waits until it has a URL.
func (s *Server) listen(cmd *exec.Cmd) {
	cmd.Env, cmd.SysProcAttr = s.bed.Env("DRIVER_SOCKETS="+s.sockets), &syscall.SysProcAttr{Setpgid: true}
	process := s.bed.Start(cmd)
	// Extension hosts and their language servers would outlive it.
	s.bed.T.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	listening := regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)/`)
	testbed.Eventually(s.bed.T, "code-server to listen", func() bool {
		if match := listening.FindStringSubmatch(process.Stdout.String()); match != nil {
			s.url = match[1]
		}
		return s.url != "" || process.Ended()
	})
	if s.url == "" {
		s.bed.T.Fatalf("code-server ended:\n%s%s", process.Stdout.String(), process.Stderr.String())
	}
}

func packDriver(bed *testbed.Bed) string {
	file, err := os.Create(filepath.Join(bed.Root, "driver.vsix"))
	testbed.Must(bed.T, err)
	defer file.Close()
	archive := zip.NewWriter(file)
	for _, name := range []string{"package.json", "driver.js"} {
		data, err := driver.ReadFile("driver/" + name)
		testbed.Must(bed.T, err)
		entry, err := archive.Create("extension/" + name)
		testbed.Must(bed.T, err)
		_, err = entry.Write(data)
		testbed.Must(bed.T, err)
	}
	testbed.Must(bed.T, archive.Close())
	return file.Name()
}

// browser starts a Chromium. Each window has its own, since the tabs of one site would crash together.
func (s *Server) browser() (page context.Context, stop func()) {
	t := s.bed.T
	profile, err := os.MkdirTemp(s.bed.Root, "chromium")
	testbed.Must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testbed.Program(t, "chromium")), chromedp.UserDataDir(profile), chromedp.NoInheritEnv, chromedp.Env(s.bed.Env()...),
		chromedp.WindowSize(1280, 800), chromedp.DisableGPU, chromedp.Flag("force-prefers-reduced-motion", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, kill := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(kill)
	page, _ = chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))
	testbed.Must(t, chromedp.Do(page))
	return page, kill
}
