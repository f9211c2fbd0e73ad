package browser_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/frontend"
)

// TestDebuggingAFrontEnd runs one scene on a real Vite, React and TypeScript app, which lies below the workspace's root.
func TestDebuggingAFrontEnd(t *testing.T) {
	front, back := pair(t)
	app := frontend.New(t, front.bed, "project/web")
	place := func(file, words string) string { return fmt.Sprintf("web/%s:%d", file, app.Line(file, words)) }
	front.ok("browser_launch", nil)
	development := app.Develop()

	for _, url := range []string{app.Preview(), development} {
		front.ok("browser_navigate", args{"url": url, "timeoutSeconds": 50})
		front.ok("browser_wait", args{"text": "Best customer", "timeoutSeconds": 50})

		t.Log("A click throws, and the error names the source.")
		thrown := "at totalOf (" + place("src/pages.tsx", "throw new Error") + ":"
		trace := []string{"Error: No price for jam", thrown, place("src/pages.tsx", "setTotal(totalOf"), "frames in react-dom"}
		testbed.Lacks(t, front.click("text=Pay", trace...), url, "[")
		own := front.ok("browser_console", args{"level": "error", "filter": "web/src/pages.tsx"}, trace...)
		if theirs := back.ok("browser_console", args{"peer": "web", "level": "error", "filter": "web/src/pages.tsx"}); !strings.Contains(theirs, own) {
			t.Fatal("the peer reads other errors")
		}
		logged := front.ok("browser_console", args{"filter": "order"}, "{order: Object} ("+place("src/pages.tsx", "console.log")+")")
		back.ok("browser_console", args{"peer": "web", "expand": number(t, logged, `(?s).*expand=(\d+)`)},
			`{order: {id: 7, lines: [{sku: "tea", price: 3}, {sku: "jam"}]}}`)

		t.Log("A form of every kind of field is sent in one call, and React has heard of each.")
		filled := front.ok("browser_fill", args{"submit": true, "fields": fields(
			"text=Name", "Zoë", "text=Password", "hunter2", "text=Notes", "a\nb", "text=Bio", "one\ntwo", "text=News", true,
			"text=Plan", "Pro", "text=Size", "Large", "text=Day", "2026-01-31", "text=Volume", 40,
		)}, `Filled 9 fields, then clicked button "Sign up"`, `Plan: "Pro" checked`)
		front.ok("browser_wait", args{"text": `{"name":"Zoë","password":7,"notes":"a\nb","bio":"one\ntwo","news":true,` +
			`"plan":"pro","size":"l","day":"2026-01-31","volume":"40"}`})
		sent := capture(t, front.ok("browser_network", args{"filter": "POST " + url + "api/signup"}), `(r\d+) POST`)
		request := front.ok("browser_network", args{"id": sent}, place("src/signup.tsx", "await fetch"), "Timing: ")
		testbed.Lacks(t, filled+request+front.bed.Bridge(front.project, "audit", "--json").Exits(0).Stdout, "hunter2")

		front.ok("browser_drag", args{"target": "text=Fix login", "to": "text=Done"}, `It is now in section "Done"`)
		front.eval(`document.querySelector("[aria-label=Done] .card").textContent`, "Fix login")

		t.Log("The profile names the function that makes the page slow.")
		front.eval(`history.replaceState(null, "", "?slow")`)
		profile := front.ok("browser_profile", nil, "first paint", "Long tasks", " slow: ", " large: ")
		testbed.Contains(t, capture(t, profile, `Scripts took.*\n(.*)`), "rankCustomers ("+place("src/pages.tsx", "function rankCustomers")+":")
		wantTrace(t, profile)
	}

	t.Log("After a hot reload, each error has the line of the version that threw it.")
	cursor := number(t, front.ok("browser_console", nil), `after=(\d+)`)
	before := place("src/pages.tsx", "throw new Error")
	front.eval(`window.kept = 1; [...document.querySelectorAll("button")][0].click()`)
	app.Edit("src/pages.tsx", "interface Order", "// One.\n// Two.\n// Three.\ninterface Order")
	app.Edit("src/pages.tsx", ">Pay{", ">Pay now{")
	front.ok("browser_click", args{"target": "text=Pay now", "timeoutSeconds": 30}, "("+place("src/pages.tsx", "throw new Error")+":13)\n")
	front.eval("kept", "1")
	front.ok("browser_console", args{"after": cursor}, before+":13) [the file has changed since]")

	t.Log("A wait that only finds Vite's quotation of the source says so.")
	app.Edit("src/pages.tsx", "<p>Best customer", "<p <>Top customer")
	front.ok("browser_wait", args{"text": "Top customer", "timeoutSeconds": 30}, "inside vite-error-overlay")
}

// wantTrace checks a profile's size, and that its file has what the Performance panel needs.
func wantTrace(t *testing.T, profile string) {
	t.Helper()
	data, err := os.ReadFile(capture(t, profile, `DevTools: (\S+)`))
	testbed.Must(t, err)
	var file struct{ TraceEvents []struct{ Name string } }
	testbed.Must(t, json.Unmarshal(data, &file))
	names := map[string]bool{}
	for _, event := range file.TraceEvents {
		names[event.Name] = true
	}
	if !names["TracingStartedInBrowser"] || !names["ProfileChunk"] || !names["RunTask"] || len(profile) >= 4096 {
		t.Fatalf("%d bytes of text, and a trace of %v", len(profile), names)
	}
}
