package browser_test

import (
	"session-bridge/internal/testbed"
)

// fields pairs targets with values, for browser_fill.
func fields(pairs ...any) (list []args) {
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, args{"target": pairs[i], "value": pairs[i+1]})
	}
	return list
}

func textTargets(s *session) {
	s.open(inline(`<body onclick="window.hit = event.target.id"><h1>Save</h1><button id=save>Save</button>
		<button hidden>Save</button><button>Save all</button><button id=close aria-label=Close>x</button>
		<label>E-mail: * <input id=mail></label><p id=note>Read   the <b>terms</b></p>
		<ul><li id=tea>Tea <button>Remove</button><li id=jam>Jam <button id=unjam>Remove</button></ul>
		<iframe srcdoc="<button>Inner</button>"></iframe>`))
	for target, id := range map[string]string{
		"text=Save": "save", "text=close": "close", "text=E-mail": "mail", "text=Read the terms": "note",
		"#jam >>> text=Remove": "unjam", "text=Jam >>> button": "unjam",
	} {
		s.eval("hit = ''")
		s.click(target)
		s.eval("hit", `"`+id+`"`)
	}
	s.click("text=Inner", `button "Inner"`)
	s.eval("hit = ''")
	s.fails("browser_click", args{"target": "text=Remove"}, "ambiguous", "2 elements", `button#unjam "Remove" [e`)
	s.fails("browser_click", args{"target": "text=Sav"}, "not_found", "Near matches", "button#save")
	s.fails("browser_click", args{"target": "text="}, "invalid_argument")
	s.eval("hit", `""`)

	s.t.Log("A wait names the element that has the text, which may be only an overlay's quotation of the source.")
	s.eval(`document.body.appendChild(document.createElement("error-overlay")).attachShadow({mode: "open"})
		.innerHTML = "<pre class=frame>return &lt;h1>Welcome back&lt;/h1</pre>"`)
	s.ok("browser_wait", args{"text": "Welcome back"}, "in pre.frame", "inside error-overlay")
}

func anActionSaysWhatItDid(s *session) {
	s.open(inline(`<div id=rich contenteditable><p><br></p></div><input id=short maxlength=3>
		<input id=pin type=password maxlength=3><label><input type=checkbox> News</label>
		<input id=locked type=checkbox onclick="return false"><details><summary>More</summary>Text</details>
		<select id=size onchange="this.value = 'S'"><option>S<option>L</select>`))
	testbed.Lacks(s.t, s.ok("browser_type", args{"target": "#rich", "text": "one\ntwo"}), "took it as")
	s.eval("rich.innerHTML", `"<p>one</p><p>two</p>"`)
	s.ok("browser_type", args{"target": "#short", "text": "abcdef"}, `The field took it as "abc"`)
	testbed.Lacks(s.t, s.ok("browser_type", args{"target": "#pin", "text": "zyxw"}, "3 characters, not shown"), "zyx")
	s.click("text=News", "It is now checked.")
	s.click("label", "It is now unchecked.")
	s.click("#locked", "It is still unchecked.")
	s.click("text=More", "It is now expanded.")
	s.ok("browser_select", args{"target": "#size", "values": []string{"L"}}, `changed the selection to "S"`)
}

func everyFieldIsCheckedFirst(s *session) {
	s.open(inline(`<input id=first><input id=day type=date><input id=count type=number><input id=off disabled>
		<input id=box type=checkbox><select id=size><option>Large</select><input class=two><input class=two><p id=p>Hi`))
	for _, c := range []struct {
		target     string
		value      any
		code, says string
	}{
		{"#nope", "x", "not_found", "nothing matches"},
		{".two", "x", "ambiguous", "2 elements"},
		{"#day", "31.1.2026", "invalid_argument", "2026-01-31"},
		{"#count", "many", "invalid_argument", "takes a number"},
		{"#off", "x", "not_actionable", "disabled"},
		{"#box", "maybe", "invalid_argument", "true or false"},
		{"#size", "Lage", "not_found", "Did you mean Large?"},
		{"#p", "x", "invalid_argument", "is no field"},
		{"#first", []string{"a", "b"}, "invalid_argument", "one value"},
	} {
		form := args{"fields": fields("#first", "lost", c.target, c.value), "timeoutSeconds": 0.1}
		s.fails("browser_fill", form, c.code, "field 2", c.says, "No field was set")
	}
	s.fails("browser_fill", args{"fields": fields("#first", "lost"), "submit": true}, "not_found", "no form")
	s.fails("browser_fill", args{"fields": fields("#first", nil)}, "invalid_argument", "value")
	s.eval("first.value", `""`)
}

func aFailureNamesItsField(s *session) {
	s.open(inline(`<form action=/done.html><input id=first oninput="second.disabled = true"><input id=second>
		<input id=third><input id=short maxlength=3><input id=loud oninput="value = value.toUpperCase()">
		<button>Send</button></form>`))
	form := args{"fields": fields("#first", "a", "#second", "b", "#third", "c"), "timeoutSeconds": 0.1}
	s.fails("browser_fill", form, "not_actionable", `field 2, "#second"`, "These were set", `#first: "a"`)
	s.eval("third.value", `""`)
	form = args{"fields": fields("#third", "c", "#short", "abcdef"), "submit": true}
	s.fails("browser_fill", form, "not_filled", "field 2", "not submitted", `#short: "abc" (not as given)`)
	s.ok("browser_fill", args{"fields": fields("#loud", "ada", "#third", "")}, `"ADA" (not as given)`, `#third: ""`)
}

func submitting(s *session) {
	page := inline(`<form action=/done.html><label>Mail <input name=mail type=email required></label>
		<select name=days multiple><option>Mon<option>Tue<option>Wed</select><input name=n type=number>
		<div role=switch aria-checked=false onclick="ariaChecked = ariaChecked !== 'true'">Dark</div>
		<button name=go value=1>Send</button><button name=go value=2>Draft</button></form>`)
	s.open(page)
	s.ok("browser_fill", args{"fields": fields("text=Mail", "ada"), "submit": true}, "The form can't be sent")
	form := fields("text=Mail", "a@b.c", "select", []string{"Mon", "Wed"}, "[name=n]", 12, "text=Dark", true)
	s.ok("browser_fill", args{"fields": form, "submit": true},
		"Dark: checked", "/done.html?mail=a%40b.c&days=Mon&days=Wed&n=12&go=1")
	s.open(page)
	s.ok("browser_fill", args{"fields": form[:1], "submit": "text=Draft"}, "&go=2")
}

func controlsThatAPageDraws(s *session) {
	s.open(inline(`<form onsubmit="user.ariaInvalid = true; why.textContent = 'Taken'; return false">
		<label for=town>Town</label><button id=town type=button role=combobox onclick="list.hidden = false">None</button>
		<label for=plans>Plan</label><div id=plans role=radiogroup>
			<p role=radio aria-checked=false onclick="ariaChecked = true">Pro</p></div>
		<input id=user aria-describedby="help why"><p id=help>Any name</p><p id=why></p><button>Send</button></form>
		<ul id=list role=listbox hidden onclick="town.textContent = event.target.textContent;
			setTimeout(() => { hidden = true; town.focus() }, 100)"><li role=option>Oslo<li role=option>Rome</ul>
		<script>onkeydown = e => { if (e.key === "Escape") list.hidden = true }</script>`))
	s.fails("browser_fill", args{"fields": fields("text=Town", "Rom")}, "not_found", "Did you mean Rome?")
	s.eval("list.hidden", "true")
	form := args{"fields": fields("text=Town", "Rome", "#user", "ada", "text=Plan", "Pro"), "submit": true}
	s.ok("browser_fill", form, `Town: "Rome"`+"\n", `#user: "ada"`, `Plan: "Pro" checked`, `marks input#user as invalid: "Taken"`)
}
