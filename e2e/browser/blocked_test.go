package browser_test

import (
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

func TestBlockedPages(t *testing.T) {
	s := launch(t, "/done.html")
	s.inNewTab("Dialogs", dialogs)
	s.inNewTab("PagesThatDoNotLoad", pagesThatDoNotLoad)
	s.inNewTab("OpeningAWindowIsNoPause", openingAWindowIsNoPause)
}

// How soon these calls return is measured in bench.
func dialogs(s *session) {
	s.open("/dialogs.html")
	accept, dismiss := args{"accept": true}, args{"accept": false}
	s.fails("browser_dialog", accept, "not_found")

	s.click("#confirm", `confirm dialog "Delete it?"`, "browser_dialog")
	for tool, arguments := range map[string]args{
		"browser_ax_tree": nil, "browser_screenshot": nil, "browser_click": {"target": "#prompt"}, "browser_navigate": {"reload": true},
		"browser_evaluate": {"expression": "1"}, "cdp_send": {"method": "DOM.getDocument"},
	} {
		s.fails(tool, arguments, "dialog_open", "Delete it?")
	}
	s.ok("browser_tabs", nil, "Delete it?")
	s.ok("browser_console", nil, "Delete it?")
	s.ok("browser_dialog", dismiss, "Dismissed")
	s.tree("confirmed false")

	s.click("#prompt", "Name?")
	s.ok("browser_dialog", args{"accept": true, "text": "Ada"})
	s.tree("named Ada")
	s.click("#twice", "first")
	s.ok("browser_dialog", accept, `Accepted the alert dialog "first"`, `blocked by the alert dialog "second"`)
	s.ok("browser_dialog", accept)

	s.t.Log("From a timer, in the middle of another call.")
	s.click("#timer")
	s.fails("browser_wait", args{"text": "never", "timeoutSeconds": 50}, "dialog_open", "Time is up")
	s.ok("browser_dialog", accept)

	s.t.Log("While loading.")
	s.open("/dialogs.html?load", "Welcome")
	s.ok("browser_dialog", accept)

	s.t.Log("On leaving.")
	s.click("#guard")
	s.click("#away", "beforeunload")
	s.ok("browser_dialog", dismiss)
	s.open("/slow", "Began to navigate", "beforeunload")
	s.ok("browser_dialog", dismiss)
	s.tree("Guard")
	s.open("/slow", "beforeunload")
	s.ok("browser_dialog", accept, `/slow "Slow"`)

	s.t.Log("In a frame of another site.")
	s.open(inline(`<iframe src="` + strings.Replace(s.site, "127.0.0.1", "localhost", 1) + `/dialogs.html"></iframe>`))
	s.click("#confirm", "Delete it?")
	s.ok("browser_dialog", accept)
	s.tree("confirmed true")
}

// TestAPausedPage has the debugger in another session, as an editor's would be.
func TestAPausedPage(t *testing.T) {
	s := newSession(t)
	opened := s.ok("browser_launch", args{"url": s.site + "/dialogs.html", "debugPort": true})
	testbed.Lacks(t, s.click("#halt"), "paused")

	debugger := s.another()
	debugger.ok("browser_connect", args{"url": capture(t, opened, `port (http://[\d.:]+\d)`)})
	debugger.ok("cdp_subscribe", args{"events": []string{"Debugger.paused"}})
	s.eval("out.textContent = ''")
	s.click("#halt", "paused in the debugger, at halt "+s.site+"/dialogs.html:14")
	debugger.ok("bridge_events", args{"source": "cdp", "waitSeconds": 30}, "Debugger.paused")

	s.fails("browser_click", args{"target": "#confirm"}, "page_paused")
	s.fails("browser_navigate", args{"reload": true}, "page_paused")
	s.fails("browser_wait", args{"text": "went on"}, "page_paused")
	testbed.Lacks(t, s.tree("Halt", "paused in the debugger"), "went on")
	s.shoot(nil, "paused in the debugger")
	s.ok("browser_console", nil, "paused in the debugger")
	s.eval("({title: document.title})", `{"title":"Dialogs"}`, "paused")

	debugger.ok("cdp_send", args{"method": "Debugger.resume"})
	s.ok("browser_wait", args{"text": "went on"})

	// In the middle of a frame, the page can't draw even the viewport again.
	running, _ := s.shoot(nil)
	debugger.Call("cdp_send", args{"method": "Runtime.evaluate", "params": args{"expression": "requestAnimationFrame(function drawing() { debugger })"}})
	debugger.ok("bridge_events", args{"source": "cdp", "filter": "drawing", "waitSeconds": 30}, "Debugger.paused")
	lastDrawn, _ := s.shoot(nil, "paused in the debugger, at drawing")
	wantSize(t, lastDrawn, running.Bounds().Dx(), running.Bounds().Dy())
	debugger.ok("cdp_send", args{"method": "Debugger.resume"})

	debugger.ok("cdp_subscribe", args{"events": []string{"Debugger.*"}, "stop": true}, "No subscriptions")
	debugger.tree()
	testbed.Lacks(t, s.click("#halt"), "paused")
}

func pagesThatDoNotLoad(s *session) {
	s.open("/done.html")
	s.fails("browser_navigate", args{"url": s.site + "/never", "timeoutSeconds": 1}, "timeout", "/never has not answered after 1s")
	s.tree("Thank you")
	s.fails("browser_navigate", args{"url": s.site + inline(`Top<script src=/never></script>`), "timeoutSeconds": 2}, "timeout", "waits for "+s.site+"/never")
	s.tree("Top")
	s.open(inline(`<img src=/never?image>`), "can be used", "/never?image")

	address := closedPort(s.t)
	s.fails("browser_navigate", args{"url": address}, "load_failed", "ERR_CONNECTION_REFUSED", "Start the server")
	s.fails("browser_navigate", args{"reload": true}, "load_failed", "ERR_CONNECTION_REFUSED")
	s.open("/done.html", `"Done"`)

	s.fails("browser_navigate", args{"url": s.site + "/private"}, "load_failed", "user:password@")
	seen := s.ok("browser_navigate", args{"url": strings.Replace(s.site, "//", "//me:basic-secret@", 1) + "/private"}, `"Staff"`)
	testbed.Lacks(s.t, seen+s.tree()+s.ok("browser_network", nil)+s.ok("browser_console", nil)+s.ok("bridge_events", nil), "basic-secret")
}

func TestAPageThatHangsOrCrashes(t *testing.T) {
	s := launch(t, "/dialogs.html")
	s.fails("browser_evaluate", args{"expression": "for (;;);", "timeoutSeconds": 0.5}, "timeout")
	s.fails("browser_evaluate", args{"expression": "new Promise(() => {})", "timeoutSeconds": 0.2}, "timeout")
	s.tree("Spin")

	s.eval("setTimeout(() => { console.log('spinning'); for (;;); })")
	s.ok("bridge_events", args{"filter": "spinning", "waitSeconds": 30}, "spinning")
	s.fails("browser_wait", args{"text": "x", "timeoutSeconds": 0.1}, "timeout", "reload")
	s.ok("browser_navigate", args{"reload": true})
	s.tree("Spin")

	s.fails("cdp_send", args{"method": "Page.crash"}, "page_crashed")
	s.fails("browser_ax_tree", nil, "page_crashed", "reload")
	s.ok("browser_navigate", args{"reload": true})
	s.click("#confirm", "Delete it?")
}

// A page stands still while its new window is set up, which looks like a debugger's pause.
func openingAWindowIsNoPause(s *session) {
	s.open("/shop.html")
	for range 4 {
		opening := s.Begin("browser_click", args{"target": "#login"})
		for range 25 {
			testbed.Lacks(s.t, s.OK("browser_console", nil), "paused")
		}
		testbed.Lacks(s.t, opening.Result().Text(), "paused")
		s.eval("open('', 'login').close()")
	}
}
