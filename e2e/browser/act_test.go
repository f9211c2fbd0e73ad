package browser_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

func TestActing(t *testing.T) {
	s := launch(t, "/done.html")
	s.inNewTab("FillingAForm", fillingAForm)
	s.inNewTab("TargetsThatMatchNothingOrTooMuch", targetsThatMatchNothingOrTooMuch)
	s.inNewTab("Frames", frames)
	s.inNewTab("AClickSaysWhyItCameToNothing", aClickSaysWhyItCameToNothing)
	s.inNewTab("TextTargets", textTargets)
	s.inNewTab("AnActionSaysWhatItDid", anActionSaysWhatItDid)
	s.inNewTab("EveryFieldIsCheckedFirst", everyFieldIsCheckedFirst)
	s.inNewTab("AFailureNamesItsField", aFailureNamesItsField)
	s.inNewTab("Submitting", submitting)
	s.inNewTab("ControlsThatAPageDraws", controlsThatAPageDraws)
	s.inNewTab("HTMLDragAndDrop", htmlDragAndDrop)
	s.inNewTab("ASortableList", aSortableList)
	s.inNewTab("ActionsWaitForWhatTheySetOff", actionsWaitForWhatTheySetOff)
	s.inNewTab("Waiting", waiting)
	s.inNewTab("CallsSentTogether", callsSentTogether)
	s.inNewTab("AScreenshotDoesNotMoveThePageUnderTheMouse", aScreenshotDoesNotMoveThePageUnderTheMouse)
	s.inNewTab("ActionsWaitForTheirElement", actionsWaitForTheirElement)
}

func fillingAForm(s *session) {
	s.open("/form.html")
	s.tree(`heading "Order" level=1`, `"Ships in two days, or sooner."`, `textbox "Name" value="old" required`, `row "Tea | 3"`, `option "Huge" disabled`)

	testbed.Lacks(s.t, s.ok("browser_ax_tree", args{"target": "p > b"}, `"two days"`), "Ships")
	s.ok("browser_type", args{"target": "#name", "text": "Zoë 😀\n\t<b>"}, `The field took it as "Zoë 😀 \t<b>"`)
	testbed.Lacks(s.t, s.ok("browser_type", args{"target": "#name", "text": "!", "append": true}), "took it as")
	s.ok("browser_type", args{"target": "#email", "text": ".c", "append": true})
	s.ok("browser_type", args{"target": "#notes", "text": "\nthree", "append": true})
	s.ok("browser_type", args{"target": "#story", "text": "final"})
	s.ok("browser_type", args{"target": "#day", "text": "2026-01-15"})
	s.eval("[location.pathname, document.forms[0].name.value, email.value, notes.value, story.innerText, day.value]",
		`["/form.html","Zoë 😀 \t<b>!","a@b.c","one\ntwo\nthree","final","2026-01-15"]`)
	s.fails("browser_type", args{"target": "#day", "text": "soon"}, "invalid_argument", "date field")
	s.fails("browser_type", args{"target": "#submit", "text": "x"}, "invalid_argument", "takes no text")
	s.fails("browser_type", args{"target": "#name", "text": "lost", "keys": []string{"Entre"}}, "invalid_argument", "Did you mean Enter")
	s.eval("day.value", "2026-01-15")

	s.ok("browser_type", args{"target": "#notes", "text": strings.Repeat("long ", 2000)})
	s.eval("notes.value.length", "10000")
	s.ok("browser_type", args{"target": "#story", "text": ""})
	s.ok("browser_type", args{"target": "#notes", "keys": []string{"Control+a", "Backspace", "Shift+x"}})
	s.eval("[story.textContent, notes.value]", `["","X"]`)

	s.t.Log("Without a target, text goes where the focus is.")
	s.ok("browser_type", args{"text": "\nY"}, "into textarea#notes")
	s.eval("notes.value", `"X\nY"`)
	s.click("h1")
	s.ok("browser_type", args{"text": "lost"}, "No text field had the focus")

	typed := s.ok("browser_type", args{"target": "#password", "text": "hunter2"})
	testbed.Lacks(s.t, typed+s.tree()+s.bed.Bridge(s.project, "audit", "--json").Exits(0).Stdout, "hunter2")

	s.ok("browser_select", args{"target": "#size", "values": []string{"Large"}}, `Selected "Large"`)
	s.fails("browser_select", args{"target": "#size", "values": []string{"Lage"}}, "not_found", "Did you mean Large?")
	s.ok("browser_type", args{"target": "#volume", "keys": []string{"ArrowRight"}})
	s.click("#gift")
	s.tree(`slider "Volume" value="51"`, `combobox "Size" value="Large"`, `checkbox "Gift wrap" focused checked`)
	s.ok("browser_hover", args{"target": "#help"})
	s.tree("Call us")
	s.ok("browser_click", args{"target": "#help", "double": true, "modifiers": []string{"Shift"}})
	s.ok("browser_click", args{"target": "#help", "button": "right"})
	s.eval("seen", "keydown name Z shift trusted", "change size", "change day", "dblclick help shift trusted", "contextmenu help trusted")

	s.ok("browser_type", args{"target": "#name", "text": "Ada", "keys": []string{"Enter"}}, "/done.html?name=Ada", `"Done"`)
}

func targetsThatMatchNothingOrTooMuch(s *session) {
	s.open("/form.html")
	s.fails("browser_click", args{"target": "#sumbit"}, "not_found", "Near matches:\n```\nbutton#submit \"Place order\" [e")
	s.fails("browser_click", args{"target": `button:has-text("Attach")`}, "invalid_argument", "Near matches:\n```\nbutton#attach")
	s.fails("browser_click", args{"target": "#zzzzqq"}, "not_found", "for example", "input#name")
	s.fails("browser_click", args{"target": "e999"}, "not_found", "browser_ax_tree")
	several := s.fails("browser_click", args{"target": ".remove"}, "ambiguous", "2 elements", "Remove tea", "Remove jam")
	s.eval("seen", "[]")

	jam, tea := refOf(s.t, several, "Remove jam"), refOf(s.t, several, "Remove tea")
	s.tree(`button "Remove jam" [` + jam + "]")
	s.click("[ref=" + jam + "]")
	s.fails("browser_click", args{"target": jam}, "stale")
	s.ok("browser_navigate", args{"reload": true})
	s.tree()
	s.fails("browser_click", args{"target": tea}, "stale")
}

func actionsWaitForTheirElement(s *session) {
	s.open("/obstacles.html")
	for _, target := range []string{"#start", "#late", "#sleepy", "#veiled", "#sliding", "#far"} {
		s.click(target)
	}
	for target, reason := range map[string]string{
		"#buried": "covered by span#banner", "#restless": "still moving", "#invisible": "still hidden", "#off": "still disabled",
	} {
		s.fails("browser_click", args{"target": target, "timeoutSeconds": 0.3}, "not_actionable", reason)
	}
	s.eval("clicked", `["start","late","sleepy","veiled","sliding","far"]`)

	s.t.Log("A page without a viewport tag is zoomed out on a phone.")
	s.ok("browser_emulate", args{"width": 375, "height": 667, "mobile": true})
	s.click("#far")
	s.click("#late")
	s.eval("clicked.slice(-3)", `["far","far","late"]`)
}

func actionsWaitForWhatTheySetOff(s *session) {
	s.open("/shop.html")
	s.click("#buy", "status of 422", "POST "+s.site+"/api/orders", "Order failed with 422")
	testbed.Lacks(s.t, s.click("#nothing"), "Page:", "422")
	s.click("#export", "A download has not ended yet")
	said := s.click("#download")
	// On a busy machine the download outlasts the click's wait, and the click says so.
	if !strings.Contains(said, "Download completed") {
		testbed.Contains(s.t, said, "A download has not ended yet")
		testbed.Eventually(s.t, "the download", func() bool {
			said = s.ok("bridge_events", args{"source": "browser"})
			return strings.Contains(said, "Download completed")
		})
	}
	downloaded, err := strconv.Unquote(capture(s.t, said, `Download completed: (".*")`))
	testbed.Must(s.t, err)
	if data, _ := os.ReadFile(downloaded); string(data) != `["2026-01-01"]` || !strings.HasPrefix(downloaded, s.bed.State) {
		s.t.Fatalf("%s holds %q", downloaded, data)
	}
	s.click("#route", `/cart "Cart"`)
	s.ok("browser_navigate", args{"back": true}, "/shop.html")
	s.click("#slow", `/slow "Slow"`)
	s.ok("browser_navigate", args{"back": true}, `"Shop"`)
	s.ok("browser_navigate", args{"forward": true}, `"Slow"`)
	s.fails("browser_navigate", args{"forward": true}, "not_found")
	s.open("/moved", `/done.html "Done"`)
	s.open("/done.html#end", "/done.html#end")
	s.open("/missing", "HTTP 404")
	s.open(inline(`<script>location.replace("/slow")</script>`), `"Slow"`)
}

func waiting(s *session) {
	s.open(inline(`<p id=spinner>Loading</p><div id=host></div><p hidden>Unseen</p><script>
		setTimeout(() => { spinner.remove(); host.attachShadow({mode: "open"}).innerHTML = "<b>All  done</b>" }, 800)</script>`))
	s.ok("browser_wait", args{"text": "all done"}, "visible")
	s.ok("browser_wait", args{"target": "#spinner", "gone": true}, "gone")
	s.fails("browser_wait", args{"text": "Unseen", "timeoutSeconds": 0.2}, "timeout", "not visible")
	s.fails("browser_wait", args{"target": "b", "gone": true, "timeoutSeconds": 0.2}, "timeout", "still visible")
	s.fails("browser_wait", nil, "invalid_argument")

	s.t.Log("A wait blocks no action, and outlasts a navigation.")
	waiting := s.Begin("browser_wait", args{"text": "Thank you", "timeoutSeconds": 50})
	s.open("/slow")
	s.open("/done.html")
	testbed.Contains(s.t, waiting.Result().Text(), "is visible")
}

func TestTabsAndPopUps(t *testing.T) {
	s := launch(t, "/shop.html")
	buy := refOf(t, s.tree(), "Buy")
	s.click("#blank", "New tab: t2")
	s.click("#login", "New tab: t3")
	s.ok("browser_wait", args{"tab": "t2", "text": "Thank you"})
	s.ok("browser_wait", args{"tab": "t3", "text": "Allow"})
	s.ok("browser_tabs", nil, `"Shop" (current)`, "(opened by t1)")
	s.ok("browser_ax_tree", args{"tab": "t2"}, "Thank you")
	s.shoot(args{"tab": "t2"})

	t.Log("A tab behind another draws nothing by itself.")
	s.ok("browser_navigate", args{"tab": "t2", "url": s.site + inline(`<a href=done.html target=_blank>Open</a>`)})
	s.click("a", "New tab: t4")
	for _, colour := range []string{"#cc0000", "#00cc00"} {
		s.open(inline(`<body style="background: ` + colour + `"><button>Wait</button>`))
		s.click("button")
		behind, _ := s.shoot(nil)
		wantColour(t, behind, 600, 600, colour)
	}
	s.ok("browser_close", args{"tab": "t4"})

	s.ok("browser_navigate", args{"tab": "t3"}, "popup.html")
	s.fails("browser_click", args{"target": buy}, "not_found", "in tab t1")
	s.click("button", "t3 has closed", "Page: t1")
	s.tree("Logged in")
	s.ok("browser_console", args{"tab": "t3"}, "First line of the pop-up")

	s.ok("browser_navigate", args{"tab": "new", "url": s.site + "/form.html"}, `t5`, `"Order"`)
	s.fails("browser_ax_tree", args{"tab": "t9"}, "not_found", "t1, t2, t5")
	for _, tab := range []string{"t5", "t2", "t1"} {
		testbed.Lacks(t, s.ok("browser_close", args{"tab": tab}), tab)
	}
	s.open("/done.html", "t6")
}

func frames(s *session) {
	s.open("/frames.html")
	places := []string{"open", "closed", "same", "cross", "nested"}
	tree := s.tree(`iframe "Cross origin"`)
	for _, place := range places {
		s.click(refOf(s.t, tree, `button "Press `+place+`"`))
		s.tree("Pressed " + place + " true")
	}
	s.click(refOf(s.t, tree, "No scripts"))
	s.tree(`"No scripts" focused checked`)

	s.ok("browser_navigate", args{"reload": true})
	s.fails("browser_click", args{"target": "button"}, "ambiguous", "4 elements", `"Press cross" (in a frame)`)
	s.ok("browser_ax_tree", args{"target": "body"}, "Press open", "Press nested")
	s.click("#open >>> button")
	s.click("#cross >>> button", "Complaint from cross")
	s.click("#same >>> button", "Complaint from same")
	for _, place := range places[2:] {
		s.ok("browser_type", args{"target": `[aria-label="Field ` + place + `"]`, "text": "in " + place})
		s.ok("browser_type", args{"text": "!"}, `"Field `+place+`"`)
		s.tree(`textbox "Field ` + place + `" value="in ` + place + `!"`)
	}
	for target, width := range map[string]int{"#same >>> button": 120, "#cross >>> button": 90} {
		button, said := s.shoot(args{"target": target})
		testbed.Lacks(s.t, said, "Cut")
		wantSize(s.t, button, width, width/3)
		wantColour(s.t, button, 2, 2, "#cc0000")
		wantColour(s.t, button, width-3, width/3-3, "#cc0000")
	}
	s.click("#cross >>> a")
	s.tree("Thank you")
}

func TestFilesObeyThePathRules(t *testing.T) {
	s := launch(t, "/form.html")
	s.bed.Write("project/a.txt", "apples")
	s.bed.Write("project/b.txt", "berries")
	s.bed.Write("project/.env", "console.log('SECRET'+'=1')")
	outside := s.bed.Write("outside.txt", "OUTSIDE")
	testbed.Must(t, os.Symlink(outside, filepath.Join(s.project, "link.txt")))

	s.ok("browser_upload", args{"target": "#file", "files": []string{"a.txt", "b.txt"}})
	s.eval("[file.files.length, await file.files[0].text()]", `[2,"apples"]`)
	s.click("#attach", "browser_upload")
	s.ok("browser_upload", args{"target": "#attach", "files": []string{"b.txt"}})
	s.eval("[file.files.length, await file.files[0].text()]", `[1,"berries"]`)
	s.fails("browser_upload", args{"target": "#help", "files": []string{"a.txt"}}, "invalid_argument", "opened no file input")
	s.fails("browser_upload", args{"target": "#file", "files": []string{"."}}, "not_found")
	for _, file := range []string{".env", outside, "link.txt", "../outside.txt"} {
		s.fails("browser_upload", args{"target": "#file", "files": []string{file}}, "denied")
		s.fails("browser_navigate", args{"url": "file://" + filepath.Join(s.project, strings.Replace(file, outside, "%2e%2e/outside.txt", 1))}, "denied")
	}
	s.fails("browser_save_screenshot", args{"file": "../shot.png"}, "denied")
	s.fails("browser_save_screenshot", args{"file": "a.txt"}, "invalid_argument")
	for _, address := range []string{"javascript:alert(1)", "view-source:file://" + outside, "chrome://version"} {
		s.fails("browser_navigate", args{"url": address}, "invalid_argument")
	}

	t.Log("A local page reaches other files only as far as the tools do.")
	s.bed.Write("project/my page.html", `<iframe src=a.txt></iframe><iframe src=link.txt></iframe><script src=.env></script>
		<a id=out href=../outside.txt>Out</a><a id=pop href=../outside.txt target=_blank>Pop</a>`)
	seen := s.ok("browser_navigate", args{"url": "./my page.html"}, "Refused")
	seen += s.tree("apples") + s.click("#pop") + s.Call("browser_ax_tree", args{"tab": "t2"}).Text()
	seen += s.click("#out", "Refused") + s.Call("browser_ax_tree", nil).Text() + s.ok("browser_console", nil)
	for _, id := range regexp.MustCompile(`(?m)^r\d+`).FindAllString(s.ok("browser_network", args{"filter": "file:"}, ".env"), -1) {
		seen += s.OK("browser_network", args{"id": id})
	}
	testbed.Lacks(t, seen, "OUTSIDE", "SECRET")
}

func callsSentTogether(s *session) {
	s.open(inline(`<button onclick="this.textContent++">0</button><div style="height: 3000px"></div>`))
	var calls []*testbed.Pending
	for range 5 {
		calls = append(calls, s.Begin("browser_click", args{"target": "button"}), s.Begin("browser_ax_tree", nil),
			s.Begin("browser_screenshot", args{"fullPage": true}), s.Begin("browser_console", nil))
	}
	for _, call := range calls {
		if result := call.Result(); result.IsError {
			s.t.Fatal(result.Text())
		}
	}
	s.tree(`button "5"`)

	s.t.Log("An action that waits for its element holds up no read, and gives up its turn when it is cancelled.")
	stuck := s.Begin("browser_click", args{"target": "#never", "timeoutSeconds": 300})
	s.tree()
	s.ok("browser_screenshot", args{"fullPage": true})
	stuck.Cancel()
	s.click("button")
	s.tree(`button "6"`)
}

func aScreenshotDoesNotMoveThePageUnderTheMouse(s *session) {
	for _, shot := range []args{{"fullPage": true}, {"target": "#far"}} {
		s.open(inline(`<p id=from>From</p><p id=to>To</p><div style="height: 3000px"></div><p id=far>Far</p>
			<script>var seen = []; for (const type of ['mousedown', 'mouseup', 'scroll', 'resize']) addEventListener(type, () => seen.push(type))</script>`))
		drag := s.Begin("browser_drag", args{"target": "#from", "to": "#to", "holdSeconds": 1})
		testbed.Eventually(s.t, "the button to go down", func() bool { return strings.Contains(s.eval("seen"), "mousedown") })
		s.ok("browser_screenshot", shot)
		testbed.Contains(s.t, drag.Result().Text(), "Dragged")
		s.eval("seen.slice(seen.indexOf('mousedown'))", `["mousedown","mouseup"`)
	}
}

func aClickSaysWhyItCameToNothing(s *session) {
	s.open(inline(`<form action=/done.html><input name=mail aria-label=Mail required><button id=send>Send</button></form>
		<a id=dead href="http://` + closedPort(s.t) + `/">Dead</a><button id=numb style="pointer-events: none">Numb</button><p inert><button id=inert>Inert</button></p>
		<div style="position: relative"><button id=shy onmouseenter="trap.hidden = false">Shy</button>
		<button id=trap hidden style="position: absolute; inset: 0" onclick="this.textContent = 'Sprung'">Delete</button></div>`))
	s.click("#send", `The form can't be sent, since input[name=mail] "Mail" is invalid: "Please fill`)
	for target, reason := range map[string]string{"#numb": "pointer-events: none", "#inert": "still inert", "#shy": `covered by button#trap "Delete"`} {
		s.fails("browser_click", args{"target": target, "timeoutSeconds": 0.1}, "not_actionable", reason)
	}
	testbed.Lacks(s.t, s.tree("Delete"), "Sprung")
	s.click("#dead", "It did not load: net::ERR_CONNECTION_REFUSED", "Start the server")

	s.t.Log("A form's fields hide its members of the same name.")
	s.open(inline(`<form><input name=parentNode><input name=matches><input name=assignedSlot><input name=shadowRoot><button>Send</button></form>`))
	s.click("button", "?parentNode=")
}
