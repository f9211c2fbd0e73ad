package browser_test

import (
	"os"
	"path/filepath"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/frontend"
)

func htmlDragAndDrop(s *session) {
	s.open(inline(`<p id=card draggable=true ondragstart="event.dataTransfer.setData('text', id)">Card</p>
		<p id=wall>Wall</p><p id=rock>Rock</p><div style="height: 2000px"></div>
		<section id=bin style="height: 80px" ondragover="event.preventDefault()"
			ondrop="this.append(window[event.dataTransfer.getData('text')])"></section>`))
	s.ok("browser_drag", args{"target": "#card", "to": "#wall"}, "Nothing there accepted the drop. It has not moved.")
	s.ok("browser_drag", args{"target": "#rock", "to": "#wall"}, "It has not moved.")
	s.fails("browser_drag", args{"target": "#card", "to": "#nope", "timeoutSeconds": 0.1}, "not_found", "#nope")
	s.eval("getSelection().empty()")
	s.ok("browser_drag", args{"target": "text=Card", "to": "#bin"}, "The page got the drop. It is now in section#bin")
	s.eval("card.parentElement.id", `"bin"`)
}

func aSortableList(s *session) {
	library, err := os.ReadFile(filepath.Join(frontend.Packages(s.t), "sortablejs", "Sortable.min.js"))
	testbed.Must(s.t, err)
	s.bed.Write("project/sortable.js", string(library))
	for _, options := range []string{"{}", "{forceFallback: true, delay: 100}"} {
		s.bed.Write("project/list.html", `<!DOCTYPE html><style>li { padding: 12px }</style>
			<ul id=list><li>Tea<li>Jam<li>Rye</ul><script src=sortable.js></script>
			<script>Sortable.create(list, `+options+`)</script>`)
		s.ok("browser_navigate", args{"url": "list.html"})
		s.ok("browser_drag", args{"target": "text=Tea", "to": "text=Rye", "holdSeconds": 0.3}, "3 of 3")
		s.eval("list.innerText", `"Jam\nRye\nTea"`)
	}
}
