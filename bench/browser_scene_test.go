//go:build bench

package bench

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/frontend"
)

// A formField has its role and name as the accessibility tree gives them.
type formField struct{ role, name, value string }

type caller func(tool string, args testbed.Args) string

// formFillers make each server's one call for a form. Only chrome-devtools-mcp needs the page's tree for it.
var formFillers = map[string]func(t *testing.T, call caller, tree string, fields []formField, submit bool){
	"bridge": func(_ *testing.T, call caller, _ string, fields []formField, submit bool) {
		var list []testbed.Args
		for _, f := range fields {
			list = append(list, testbed.Args{"target": "text=" + f.name, "value": f.value})
		}
		call("browser_fill", testbed.Args{"fields": list, "submit": submit})
	},
	"@playwright/mcp": func(_ *testing.T, call caller, _ string, fields []formField, submit bool) {
		var list []testbed.Args
		for _, f := range fields {
			role := strings.Replace(f.role, "Date", "textbox", 1)
			target := fmt.Sprintf("role=%s[name=%q]", role, f.name)
			list = append(list, testbed.Args{"target": target, "name": f.name, "type": role, "value": f.value})
		}
		if call("browser_fill_form", testbed.Args{"fields": list}); submit {
			call("browser_click", testbed.Args{"target": "form button"})
		}
	},
	"chrome-devtools-mcp": func(t *testing.T, call caller, tree string, fields []formField, submit bool) {
		var list []testbed.Args
		for _, f := range fields {
			list = append(list, testbed.Args{"uid": uidOf(t, tree, f.role, f.name), "value": f.value})
		}
		if call("fill_form", testbed.Args{"pageId": 1, "elements": list}); submit {
			call("click", testbed.Args{"pageId": 1, "uid": uidOf(t, tree, "button", "Sign up")})
		}
	},
}

func uidOf(t *testing.T, tree, role, name string) string {
	match := regexp.MustCompile(fmt.Sprintf(`uid=(\w+) %s %q`, role, name)).FindStringSubmatch(tree)
	if match == nil {
		t.Fatalf("no %s %q in %s", role, name, tree)
	}
	return match[1]
}

// evaluate reads the page's state without counting as a part of what is measured.
func evaluate(server string, c *testbed.MCP, expression string) string {
	function := "() => " + expression
	switch server {
	case "bridge":
		return c.OK("browser_evaluate", testbed.Args{"expression": function})
	case "@playwright/mcp":
		return c.OK("browser_evaluate", testbed.Args{"function": function})
	}
	return c.OK("evaluate_script", testbed.Args{"pageId": 1, "function": function})
}

// TestBrowserFillsAForm times one call that sets ten fields.
func TestBrowserFillsAForm(t *testing.T) {
	html, fields := `<link rel=icon href="data:,"><form>`, []formField{}
	for _, name := range []string{"Name", "Street", "Town", "Postcode", "Phone", "Company", "Notes"} {
		html += fmt.Sprintf("<label>%s <input name=%[1]s></label>", name)
		fields = append(fields, formField{"textbox", name, "Some " + name})
	}
	html += `<label>Plan <select name=Plan><option>Free<option>Paid</select></label>
		<label><input type=checkbox name=News> News</label><label><input type=radio name=Post> Post</label></form>`
	fields = append(fields,
		formField{"combobox", "Plan", "Paid"}, formField{"checkbox", "News", "true"}, formField{"radio", "Post", "true"})

	bed := testbed.New(t)
	site, figures, servers := servePage(t, html), browserFigures{}, browserServers(t, bed, bed.Dir("project"))
	clients, drivers := map[string]*testbed.MCP{}, map[string]browserDriver{}
	for _, server := range servers {
		clients[server.name] = bed.ConnectMCP(server.command(), nil)
		drivers[server.name] = server.drive(clients[server.name])
	}
	for round := range 11 {
		for name, c := range clients {
			drivers[name].navigate(fmt.Sprintf("%s/%d", site, round))
			tree := drivers[name].tree()
			figures.time("form", name, func() { formFillers[name](t, c.OK, tree, fields, false) })
			testbed.Contains(t, evaluate(name, c, "String(new URLSearchParams(new FormData(document.forms[0])))"),
				"Name=Some+Name&", "&Notes=Some+Notes&Plan=Paid&News=on&Post=on")
		}
	}
	ours := figures.median("form", servers[0].name)
	playwright, devtools := figures.median("form", servers[1].name), figures.median("form", servers[2].name)
	ratio := ours / min(playwright, devtools)
	const format = "%.1f = %.3f × the better of playwright %.1f and devtools %.1f"
	report(t, "browser ten-field form, ms", fmt.Sprintf(format, ours, ratio, playwright, devtools), "at most 0.5 ×", ratio <= 0.5)
}

var signup = []formField{
	{"textbox", "Name", "Ada"}, {"textbox", "Password", "hunter2"}, {"textbox", "Notes", "None"},
	{"textbox", "Bio", "Counts"}, {"checkbox", "News", "true"}, {"radio", "Pro", "true"},
	{"combobox", "Size", "Large"}, {"Date", "Day", "2026-01-31"}, {"slider", "Volume", "40"},
}

// scenes are each server's fewest calls to open the app, read the stack of a click's error,
// send the form, drag a card and see what came of those. The labels are known, as from the source.
var scenes = map[string]func(t *testing.T, call caller, url string){
	"bridge": func(t *testing.T, call caller, url string) {
		call("browser_launch", testbed.Args{"url": url})
		call("browser_click", testbed.Args{"target": "text=Pay"})
		formFillers["bridge"](t, call, "", signup, true)
		call("browser_drag", testbed.Args{"target": "text=Fix login", "to": "text=Done"})
	},
	"@playwright/mcp": func(t *testing.T, call caller, url string) {
		call("browser_navigate", testbed.Args{"url": url})
		call("browser_click", testbed.Args{"target": "text=Pay"})
		call("browser_console_messages", testbed.Args{"level": "error"})
		formFillers["@playwright/mcp"](t, call, "", signup, true)
		call("browser_drag", testbed.Args{"startTarget": "text=Fix login", "endTarget": "[aria-label=Done]"})
		call("browser_snapshot", testbed.Args{})
	},
	"chrome-devtools-mcp": func(t *testing.T, call caller, url string) {
		call("navigate_page", testbed.Args{"pageId": 1, "url": url})
		tree := call("take_snapshot", testbed.Args{"pageId": 1})
		call("click", testbed.Args{"pageId": 1, "uid": uidOf(t, tree, "button", "Pay")})
		call("list_console_messages", testbed.Args{"pageId": 1, "types": []string{"error"}, "includeStackTraces": true})
		formFillers["chrome-devtools-mcp"](t, call, tree, signup, true)
		call("drag", testbed.Args{
			"pageId": 1, "includeSnapshot": true,
			"from_uid": uidOf(t, tree, "button", "Fix login"), "to_uid": uidOf(t, tree, "region", "Done"),
		})
	},
}

// TestBrowserScene counts the calls and the text that each server needs for the sample app's
// production build, and says which steps came out right. @playwright/mcp has no profiler.
func TestBrowserScene(t *testing.T) {
	type cost struct{ calls, bytes int }
	bed := testbed.New(t)
	app := frontend.New(t, bed, "project")
	url, servers := app.Preview()+"?slow", browserServers(t, bed, app.Dir)
	before, whole := map[string]cost{}, map[string]cost{}
	for _, server := range servers {
		c, calls, said := bed.ConnectMCP(server.command(), nil), 0, ""
		call := func(tool string, args testbed.Args) string {
			result := c.Call(tool, args).Text() // A step that fails counts too.
			calls, said = calls+1, said+result
			return result
		}
		scenes[server.name](t, call, url)
		before[server.name] = cost{calls, len(said)}
		state := evaluate(server.name, c, `document.querySelector("output").textContent.replaceAll('"', "") +
			document.querySelector("[aria-label=Done]").textContent`)
		switch server.name {
		case "bridge":
			call("browser_profile", nil)
		case "chrome-devtools-mcp":
			call("performance_start_trace", testbed.Args{"pageId": 1})
		}
		whole[server.name] = cost{calls, len(said)}
		right := map[string]bool{
			"source line":   strings.Contains(said, fmt.Sprint("pages.tsx:", app.Line("src/pages.tsx", "throw new Error"))),
			"form":          strings.Contains(state, "password:7,notes:None,bio:Counts,news:true,plan:pro,size:l,day:2026-01-31,volume:40"),
			"drag":          strings.Contains(state, "DoneFix login"),
			"slow function": strings.Contains(said, "rankCustomers"),
		}
		if fmt.Printf("        browser scene, what %s got right: %v\n", server.name, right); server.name == "bridge" {
			testbed.Lacks(t, fmt.Sprint(right), "false")
		}
		c.Close()
	}
	compare := func(name string, ours, theirs cost) {
		for measure, pair := range map[string][2]int{"calls": {ours.calls, theirs.calls}, "bytes": {ours.bytes, theirs.bytes}} {
			ratio := float64(pair[0]) / float64(pair[1])
			figure := fmt.Sprintf("%d / %d = %.2f ×", pair[0], pair[1], ratio)
			report(t, "browser scene "+name+", "+measure, figure, "at most 0.5 ×", ratio <= 0.5)
		}
	}
	compare("against playwright, without the profile", before["bridge"], before["@playwright/mcp"])
	compare("against devtools", whole["bridge"], whole["chrome-devtools-mcp"])
}
