//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/testbed"
)

const browserRounds = 21

// A browserDriver does the four measured things to the benchmark's page.
type browserDriver struct {
	navigate   func(url string)
	tree       func() string
	click      func(tree string)
	screenshot func()
}

// A browserServer is an MCP server, and how to use it.
type browserServer struct {
	name    string
	command func() *exec.Cmd
	drive   func(*testbed.MCP) browserDriver
}

func browserServers(t *testing.T, bed *testbed.Bed, dir string) []browserServer {
	chromium, node := testbed.Program(t, "chromium"), testbed.Program(t, "node")
	bed.Setenv("PATH", bed.Getenv("PATH")+":"+filepath.Dir(node))
	bed.Setenv("CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS", "1")
	command := func(program string, rootFlag string, flags ...string) func() *exec.Cmd {
		if os.Geteuid() == 0 && rootFlag != "" {
			flags = append(flags, rootFlag)
		}
		return func() *exec.Cmd { return bed.Command(dir, program, flags...) }
	}
	ref := func(tree, pattern string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(tree)
		if match == nil {
			t.Fatalf("no %s in %s", pattern, tree)
		}
		return match[1]
	}
	shoot := func(c *testbed.MCP, tool string, args testbed.Args) {
		result := c.Call(tool, args)
		if last := result.Content[len(result.Content)-1]; result.IsError || len(last.Data) < 1000 {
			t.Fatalf("%s gave no image: %s", tool, result.Text())
		}
	}
	return []browserServer{
		{"bridge", command(testbed.Binary(t), "", "mcp", "--approvals", "client"), func(c *testbed.MCP) browserDriver {
			c.OK("browser_launch", nil)
			return browserDriver{
				func(url string) { c.OK("browser_navigate", testbed.Args{"url": url}) },
				func() string { return c.OK("browser_ax_tree", nil) },
				func(tree string) { c.OK("browser_click", testbed.Args{"target": ref(tree, `button "Save" \[(\w+)`)}) },
				func() { shoot(c, "browser_screenshot", nil) },
			}
		}},
		{"@playwright/mcp", command(testbed.Program(t, "playwright-mcp"), "--no-sandbox",
			"--headless", "--isolated", "--executable-path", chromium, "--viewport-size", "1280x720"), func(c *testbed.MCP) browserDriver {
			return browserDriver{
				func(url string) { c.OK("browser_navigate", testbed.Args{"url": url}) },
				func() string { return c.OK("browser_snapshot", testbed.Args{}) },
				func(tree string) {
					c.OK("browser_click", testbed.Args{"target": ref(tree, `button "Save" \[ref=(\w+)`)})
				},
				func() { shoot(c, "browser_take_screenshot", testbed.Args{"scale": "css"}) },
			}
		}},
		{"chrome-devtools-mcp", command(testbed.Program(t, "chrome-devtools-mcp"), "--chromeArg=--no-sandbox",
			"--headless", "--isolated", "--executablePath", chromium, "--viewport", "1280x720", "--no-usage-statistics", "--no-performance-crux"),
			func(c *testbed.MCP) browserDriver {
				c.OK("list_pages", testbed.Args{})
				return browserDriver{
					func(url string) { c.OK("navigate_page", testbed.Args{"pageId": 1, "url": url}) },
					func() string { return c.OK("take_snapshot", testbed.Args{"pageId": 1}) },
					func(tree string) {
						c.OK("click", testbed.Args{"pageId": 1, "uid": ref(tree, `uid=(\w+) button "Save"`)})
					},
					func() { shoot(c, "take_screenshot", testbed.Args{"pageId": 1}) },
				}
			}},
	}
}

func servePage(t *testing.T, html string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!DOCTYPE html>", html) }))
	t.Cleanup(server.Close)
	return server.URL
}

func formAndLinks() string {
	html := `<title>Account</title><link rel=icon href="data:,"><h1>Account</h1><form>
		<label>Name <input></label><label>Plan <select><option>Free<option>Paid</select></label><label><input type=checkbox> News</label>
		<button id=save type=button onclick="out.textContent = 'Saved it'">Save</button></form><p id=out></p><ul>`
	for i := range 50 {
		html += fmt.Sprintf(`<li><a href="/article/%d">Article %[1]d</a>`, i)
	}
	return html + "</ul>"
}

// browserFigures holds samples by measure and by contender.
type browserFigures map[string]map[string][]float64

func (f browserFigures) add(measure, who string, value float64) {
	if f[measure] == nil {
		f[measure] = map[string][]float64{}
	}
	f[measure][who] = append(f[measure][who], value)
}

// time pauses first, as a model does between calls. Otherwise a server that
// returns early would be charged for the drawing that its last call left running.
func (f browserFigures) time(measure, who string, work func()) {
	time.Sleep(150 * time.Millisecond)
	f.add(measure, who, timed(work).Seconds()*1000)
}

// median is 0 for what was not measured.
func (f browserFigures) median(measure, who string) float64 {
	if sorted := slices.Sorted(slices.Values(f[measure][who])); len(sorted) > 0 {
		return sorted[len(sorted)/2]
	}
	return 0
}

// TestBrowserAgainstOtherServers takes turns among the servers and bare CDP, each with its own Chromium, on one page.
func TestBrowserAgainstOtherServers(t *testing.T) {
	const floor = "bare CDP"
	bed := testbed.New(t)
	site, figures := servePage(t, formAndLinks()), browserFigures{}
	servers := browserServers(t, bed, bed.Dir("project"))
	for range 7 {
		for _, server := range servers {
			var client *testbed.MCP
			figures.time("tool list, ms", server.name, func() {
				client = bed.ConnectMCP(server.command(), nil)
				client.Request("tools/list", testbed.Args{})
			})
			client.Close()
		}
	}

	names, drivers, clients := []string{floor}, map[string]browserDriver{floor: bareCDP(t, bed)}, map[string]*testbed.MCP{}
	for _, server := range servers {
		clients[server.name] = bed.ConnectMCP(server.command(), nil)
		names, drivers[server.name] = append(names, server.name), server.drive(clients[server.name])
	}
	for round := -3; round < browserRounds; round++ {
		into := figures
		if round < 0 { // warming up
			into = browserFigures{}
		}
		for _, name := range names {
			var tree string
			driver := drivers[name]
			into.time("navigate, ms", name, func() { driver.navigate(fmt.Sprintf("%s/%d", site, round)) })
			into.time("tree, ms", name, func() { tree = driver.tree() })
			into.time("click, ms", name, func() { driver.click(tree) })
			into.time("screenshot, ms", name, driver.screenshot)
			testbed.Contains(t, driver.tree(), "Saved it", "Article 49")
			if name != floor && round == -3 { // while refs are at their shortest for everybody
				figures.add("tree, bytes", name, float64(len(tree)))
			}
		}
		names = append(names[1:], names[0])
	}
	for name, client := range clients {
		figures.add("server memory, MB", name, residentMB(t, client.Cmd.Process.Pid))
	}

	for _, goal := range []struct {
		measure string
		ratio   float64
	}{
		{"navigate, ms", 0.5}, {"click, ms", 0.25}, {"tree, ms", 1}, {"screenshot, ms", 1},
		{"tool list, ms", 0.05}, {"server memory, MB", 0.3}, {"tree, bytes", 1},
	} {
		of := func(who string) float64 { return figures.median(goal.measure, who) }
		ours, playwright, devtools := of(servers[0].name), of(servers[1].name), of(servers[2].name)
		best := min(playwright, devtools)
		figure := fmt.Sprintf("%.1f = %.3f × the better of playwright %.1f and devtools %.1f; %s %.1f", ours, ours/best, playwright, devtools, floor, of(floor))
		report(t, "browser "+goal.measure, strings.TrimSuffix(figure, "; "+floor+" 0.0"), fmt.Sprintf("at most %g ×", goal.ratio), ours <= goal.ratio*best)
	}
}

// TestBrowserReturnsFromABlockedPage times the calls that run into a dialog or a debugger.
func TestBrowserReturnsFromABlockedPage(t *testing.T) {
	testbed.Program(t, "chromium")
	bed := testbed.New(t)
	site := servePage(t, `<button id=alert onclick="window.alert(1)">a</button><button id=halt onclick="debugger">b</button>
		<button id=timer onclick="setTimeout(() => window.alert(1), 300)">c</button><button id=guard onclick="onbeforeunload = e => e.preventDefault()">d</button>
		<script>if (location.search) window.alert(1)</script>`)
	c := bed.MCP(bed.Dir("project"), "--approvals", "client")
	c.OK("browser_launch", testbed.Args{"url": site})
	c.OK("cdp_subscribe", testbed.Args{"events": []string{"Debugger.paused"}})
	blocked := func(by, tool string, args testbed.Args, says string) {
		took := timed(func() { testbed.Contains(t, c.Call(tool, args).Text(), says) })
		report(t, "browser call blocked by "+by, ms(took), "at most 2 s", took <= 2*time.Second)
		if says == "dialog" {
			c.OK("browser_dialog", testbed.Args{"accept": true})
		}
	}
	blocked("a dialog on a click", "browser_click", testbed.Args{"target": "#alert"}, "dialog")
	blocked("a dialog on load", "browser_navigate", testbed.Args{"url": site + "?load"}, "dialog")
	c.OK("browser_click", testbed.Args{"target": "#timer"})
	blocked("a dialog from a timer", "browser_wait", testbed.Args{"text": "never"}, "dialog")
	c.OK("browser_click", testbed.Args{"target": "#guard"})
	blocked("a dialog on unload", "browser_navigate", testbed.Args{"url": site}, "dialog")
	blocked("a pause on a click", "browser_click", testbed.Args{"target": "#halt"}, "paused")
	blocked("an earlier pause", "browser_click", testbed.Args{"target": "#alert"}, "paused")
}
