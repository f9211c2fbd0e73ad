package browser_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/testbed"
)

func TestFindings(t *testing.T) {
	s := launch(t, "/done.html")
	s.inNewTab("APasswordPromptHoldsNothingUp", aPasswordPromptHoldsNothingUp)
	s.inNewTab("InterceptionIsLentAndTakenBack", func(s *session) { interceptionIsLentAndTakenBack(s, true) })
	s.inNewTab("Streams", streams)
	s.inNewTab("LoggedObjects", loggedObjects)
	s.inNewTab("ErrorsOfAnEarlierPage", errorsOfAnEarlierPage)
	s.inNewTab("PlainElementsThatTakeClicks", plainElementsThatTakeClicks)
	s.inNewTab("RawEventsAreMasked", rawEventsAreMasked)
	s.inNewTab("OldDownloadsAreRemoved", oldDownloadsAreRemoved)
	s.inNewTab("ALongTextCanBeReadToItsEnd", aLongTextCanBeReadToItsEnd)
	s.inNewTab("APagesTextStaysText", aPagesTextStaysText)
}

func aPasswordPromptHoldsNothingUp(s *session) {
	s.open(inline(`<button onclick="fetch('/private').then(r => textContent = r.status)">Ask</button>`))
	s.click("button", "status of 401")
	s.ok("browser_wait", args{"text": "401"})
	s.ok("browser_network", args{"failed": true}, "/private 401")
	s.eval(`new Promise(done => { const x = new XMLHttpRequest(); x.open("GET", "/private"); x.send();
		x.onload = () => done(x.status) })`, "401")

	elsewhere := strings.Replace(s.site, "127.0.0.1", "localhost", 1)
	parts := `<img src=/private?image><script src=/private?script></script><link rel=stylesheet href=/private?style>
		<iframe src=/private?frame></iframe><iframe src="` + elsewhere + inline(`<script src=/private?foreign></script>`) + `"></iframe>
		<script>new Worker("/private?worker")</script>`
	testbed.Lacks(s.t, s.open(inline(parts), "status of 401"), "not finished")
	for _, part := range []string{"image", "script", "style", "frame", "foreign", "worker"} {
		testbed.Eventually(s.t, "the 401 of the "+part, func() bool {
			return strings.Contains(s.OK("browser_network", args{"failed": true}), "/private?"+part+" 401")
		})
	}
}

func interceptionIsLentAndTakenBack(s *session, toBrowser bool) {
	s.open("/done.html")
	s.ok("cdp_send", args{"method": "Fetch.enable", "params": args{"patterns": []args{{"urlPattern": "*/api/*"}}}, "browser": toBrowser})
	s.eval(`await Promise.race([fetch("/api/holidays").then(() => "answered"), new Promise(done => setTimeout(done, 300, "held"))])`, "held")
	s.ok("cdp_send", args{"method": "Fetch.disable", "browser": toBrowser})
	s.open("/done.html")
	s.eval(`(await fetch("/private")).status`, "401")
}

func streams(s *session) {
	s.open("/done.html")
	const talk = `new Promise(done => { const ws = new WebSocket(%q); ws.onopen = () => ws.send(%q); ws.onclose = () => done(0) })`
	s.eval("await Promise.all([" + fmt.Sprintf(talk, "/socket", "expired") + "," + fmt.Sprintf(talk, "/socket", "bye") + "])")
	s.ok("browser_network", args{"filter": "websocket"}, "101 closed 1000 websocket")
	failed := s.ok("browser_network", args{"filter": "websocket", "failed": true}, `101 closed 4001 "token expired"`)
	s.ok("browser_network", args{"id": capture(s.t, failed, `(r\d+) `)}, "sent: expired")
	s.eval(`class Own extends WebSocket {}; const own = new Own("/socket"); own.close();
		[own instanceof WebSocket, own.constructor === Own, WebSocket.OPEN, Object.keys(window).filter(k => /bridge/.test(k))]`,
		"[true,true,1,[]]")
	inWorker := fmt.Sprintf(talk, "ws"+strings.TrimPrefix(s.site, "http")+"/socket?worker", "expired") + ".then(postMessage)"
	s.eval(fmt.Sprintf(`new Promise(done => new Worker(URL.createObjectURL(new Blob([%q]))).onmessage = () => done())`, inWorker))
	s.ok("browser_network", args{"filter": "socket?worker"}, "closed 4001")

	s.eval(`await new Promise(done => new EventSource("/events?source").addEventListener("price", done));
		await (await fetch("/events?fetched")).body.getReader().read(); 0`)
	for filter, want := range map[string]string{"events?source": `price: {"tea":3`, "events?fetched": `data: {"tea":3`} {
		id := capture(s.t, s.ok("browser_network", args{"filter": filter}, "200 open"), `(r\d+) `)
		testbed.Lacks(s.t, s.ok("browser_network", args{"id": id}, want), "still arriving", "stream-secret")
	}
}

func loggedObjects(s *session) {
	s.open("/done.html")
	s.eval(`const user = {name: "Ada", password: "hunter2", get trap() { window.ran = true }, tags: new Set(["a"]),
		by: new Map([["k", {n: 1}]]), state: new Proxy({deep: {n: 2}}, {ownKeys() { window.ran = true; return [] }})};
		user.self = user; console.log("logged", {user}); console.log("flat", {a: 1})`)
	testbed.Lacks(s.t, s.ok("browser_console", args{"filter": "flat"}, "{a: 1}"), "expand")
	expand := args{"expand": number(s.t, s.ok("browser_console", args{"filter": "logged"}), `expand=(\d+)`)}
	whole := s.ok("browser_console", expand, `name: "Ada"`, "trap: (getter)", `Map ["k" => {n: 1}]`, "state: {deep: {n: 2}}",
		`Set ["a"]`, "self: (circular)")
	testbed.Lacks(s.t, whole, "hunter2")
	s.eval("window.ran", "undefined")
	s.open("/form.html")
	s.fails("browser_console", expand, "stale", "log them again")
	s.fails("browser_console", args{"expand": 99999}, "not_found")
}

func errorsOfAnEarlierPage(s *session) {
	tab := capture(s.t, s.open("/done.html"), `Page: (t\d+)`)
	s.eval(`console.error("old")`)
	s.open("/form.html")
	errors, marker := args{"level": "error", "tab": tab}, tab+" navigation: "+s.site+"/form.html\n"
	s.ok("browser_console", errors, "error: old\n"+marker+"```")
	s.eval(`console.error("new")`)
	s.ok("browser_console", errors, "error: old\n"+marker+tab+" error: new\n```")
}

func plainElementsThatTakeClicks(s *session) {
	s.open(inline(`<div id=root><p>Before</p><div id=trash><svg class=bin width=20 height=20></svg></div>
		<span style="cursor: pointer"><i class=cross aria-hidden=true style="padding: 9px"></i></span>
		<div style="cursor: pointer"><b>Open</b> it</div><a href=/><span onclick=0>Home</span></a>
		<div aria-hidden=true><p onclick=0>Behind</p></div><p hidden onclick=0>Gone</p><p>After</p></div>
		<script>trash.addEventListener("click", () => document.title = "Binned"); root.onclick = () => {}</script>`))
	tree := s.tree("\nclickable (div#trash svg.bin) [", "\nclickable (span i.cross) [", "\n"+`clickable "Open it" [`)
	if strings.Count(tree, "\nclickable") != 3 || strings.Index(tree, "i.cross") > strings.Index(tree, "Open it") ||
		strings.Index(tree, "i.cross") < strings.Index(tree, "svg.bin") {
		s.t.Fatal("other elements are listed, or in another order")
	}
	testbed.Lacks(s.t, tree, "Behind", "Gone", " clickable")
	s.click(refOf(s.t, tree, "div#trash"))
	s.eval("document.title", "Binned")
}

func rawEventsAreMasked(s *session) {
	s.open("/shop.html")
	s.ok("cdp_subscribe", args{"events": []string{"Network.*", "Fetch.*"}})
	defer s.ok("cdp_subscribe", args{"events": []string{"*"}, "stop": true})
	s.click("#buy", "422")
	seen := s.ok("bridge_events", args{"source": "cdp"}, "Network.requestWillBeSent", "Bearer [masked]", "sid=[masked]", "tea-42")
	testbed.Lacks(s.t, seen, "-secret", "Fetch.requestPaused")
}

func oldDownloadsAreRemoved(s *session) {
	folder := filepath.Join(s.bed.State, "browser", "downloads")
	testbed.Must(s.t, os.MkdirAll(folder, 0o700))
	for age := 1; age <= 200; age++ {
		path, then := filepath.Join(folder, fmt.Sprint(age)), time.Now().Add(-time.Duration(age)*time.Hour)
		testbed.Must(s.t, os.WriteFile(path, nil, 0o600))
		testbed.Must(s.t, os.Chtimes(path, then, then))
	}
	s.open("/shop.html")
	s.click("#download")
	testbed.Eventually(s.t, "the oldest download to go", func() bool {
		_, err := os.Stat(filepath.Join(folder, "200"))
		return os.IsNotExist(err)
	})
	if left, _ := os.ReadDir(folder); len(left) != 200 {
		s.t.Fatalf("%d files are left", len(left))
	}
}

func TestProfiling(t *testing.T) {
	s := newBulkSession(t)
	s.bed.Write("project/app.js", `function sortRows() { for (const end = performance.now() + 300; performance.now() < end;); }
		onload = () => setTimeout(() => requestAnimationFrame(() => banner.style.height = "300px"), 300)`)
	s.bed.Write("project/page.html", `<div id=banner></div><h1 id=news>News</h1><button onclick="sortRows()">Sort</button>
		<script src=app.js></script>`)
	s.ok("browser_launch", args{"url": "page.html"})
	load := s.ok("browser_profile", args{"reload": true, "seconds": 2}, "first paint", "Layout shift: 0.0", `ms h1#news "News"`)
	testbed.Lacks(t, load, "sortRows")
	clicked := s.ok("browser_profile", args{"click": "text=Sort", "seconds": 0}, `Clicked button "Sort"`, "Requests: 0")
	testbed.Contains(t, capture(t, clicked, `Long tasks: \d+\n(.*)`), "in sortRows (", "app.js:1:")
	wantTrace(t, clicked)

	t.Log("A recording that fails or is cancelled leaves the browser free for the next.")
	s.fails("browser_profile", args{"click": "#nope"}, "not_found")
	s.Begin("browser_profile", args{"seconds": 60}).Cancel()
	s.ok("browser_profile", args{"seconds": 0}, "Recorded")
}
