package headless

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
)

// maxOpen bounds the documents that a server keeps in memory for us.
const maxOpen = 600

// openDocument is a file whose text the server has from us, and not from the disk.
type openDocument struct {
	text    string
	version int
	changed time.Time
	// used and epoch are the server's clock and epoch when it was last shown.
	used, epoch int
	// unsaved says that the text is an editor's.
	unsaved bool
}

// LSP's kinds of change to a file.
const (
	fileCreated = iota + 1
	fileChanged
	fileDeleted
)

// sync tells the server what has changed on disk and in the editor's unsaved
// texts, and opens the wanted files.
func (s *server) sync(ctx context.Context, files *tree.Tracker, unsaved map[string]string, wanted []string) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	var changes []tree.Change
	changes, s.mark = files.Since(s.mark)
	s.mu.Lock()
	open := maps.Clone(s.documents)
	s.mu.Unlock()

	var events []lsp.Object
	var stale []string
	for i, change := range changes {
		kind := fileChanged
		if change.Gone {
			kind = fileDeleted
		} else if change.New {
			kind = fileCreated
		}
		events = append(events, lsp.Object{"uri": lsp.FileURI(change.Path), "type": kind})
		// Its own watcher needs a moment, which older changes have had.
		unnoticed := s.spec.AwaitNew != nil && s.spec.serves(change.Path) && i < maxOpen/4 && time.Since(change.At) < time.Minute
		if unnoticed && kind == fileCreated && open[change.Path] == nil && len(open) > 0 {
			s.spec.AwaitNew(ctx, s, change.Path, change.At)
		}
		if open[change.Path] != nil || unnoticed || (s.spec.OpensChanges && s.spec.serves(change.Path)) {
			stale = append(stale, change.Path)
		}
	}
	if len(events) > 0 {
		s.notify("workspace/didChangeWatchedFiles", lsp.Object{"changes": events})
	}
	for path, document := range open {
		if _, still := unsaved[path]; (document.unsaved && !still) || (!still && !files.Tracks(path) && !onDisk(path, document.text)) {
			stale = append(stale, path)
		}
	}
	for path, text := range unsaved {
		if s.spec.serves(path) && (open[path] == nil || open[path].text != text) {
			stale = append(stale, path)
		}
	}
	matters := func(path string) bool { return s.spec.Isolated == nil || !s.spec.Isolated(path) || namedIn(open, path) }
	changeMatters := func(c tree.Change) bool { return matters(c.Path) }
	if len(changes) > maxOpen || slices.ContainsFunc(stale, matters) || slices.ContainsFunc(changes, changeMatters) {
		s.epoch++
		if s.spec.ParsesOnOpen {
			s.reopen(stale, unsaved)
		}
	}
	for _, path := range slices.Concat(stale, wanted) {
		s.show(path, unsaved)
	}
	if len(open) > maxOpen && !s.spec.ParsesOnOpen {
		byAge := slices.SortedFunc(maps.Keys(open), func(a, b string) int { return cmp.Compare(open[a].used, open[b].used) })
		for _, path := range byAge[:len(open)-maxOpen] {
			if !open[path].unsaved && !slices.Contains(wanted, path) {
				s.close(path)
			}
		}
	}
}

// reopen is for a server that parses a file as it is opened, with the texts that the other files have just then.
// So no old text may be left open, and the unsaved ones come first.
func (s *server) reopen(stale []string, unsaved map[string]string) {
	var drafts []string
	for _, path := range stale {
		if _, isUnsaved := unsaved[path]; isUnsaved && !slices.Contains(drafts, path) {
			drafts = append(drafts, path)
		}
		s.close(path)
	}
	for _, path := range drafts {
		s.show(path, unsaved)
	}
	if len(drafts) > 1 { // They may include each other, so they are parsed once more.
		s.epoch++
	}
}

func namedIn(open map[string]*openDocument, path string) bool {
	for _, document := range open {
		if strings.Contains(document.text, filepath.Base(path)+`"`) {
			return true
		}
	}
	return false
}

func onDisk(path, text string) bool {
	file, err := document.ReadFile(path)
	return err == nil && file.Text == text
}

// show gives the server a file's current text.
func (s *server) show(path string, unsaved map[string]string) {
	text, isUnsaved := unsaved[path]
	if !isUnsaved {
		file, err := document.ReadFile(path)
		if err != nil {
			s.close(path)
			return
		}
		text = file.Text
	}
	s.clock++
	open := s.document(path)
	// Opening is the one thing that every server answers with diagnostics, and
	// they may depend on any other file.
	if open != nil && !s.spec.Pulls && !s.info.Offers("diagnosticProvider") && (open.text != text || open.epoch != s.epoch) {
		s.close(path)
		open = nil
	}
	next := openDocument{text: text, version: s.clock, changed: time.Now(), used: s.clock, epoch: s.epoch, unsaved: isUnsaved}
	if open != nil && open.text == text {
		next.version, next.changed = open.version, open.changed
	}
	s.mu.Lock()
	s.documents[path] = &next
	s.mu.Unlock()
	id := lsp.Object{"uri": lsp.FileURI(path), "version": next.version}
	if open == nil {
		id["languageId"], id["text"] = cmp.Or(language.Of(path), language.Extension(path)), text
		s.notify("textDocument/didOpen", lsp.Object{"textDocument": id})
	} else if open.text != text {
		s.notify("textDocument/didChange", lsp.Object{"textDocument": id, "contentChanges": []lsp.Object{{"text": text}}})
	}
}

func (s *server) document(path string) *openDocument {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.documents[path]
}

func (s *server) close(path string) {
	if s.document(path) == nil {
		return
	}
	s.mu.Lock()
	delete(s.documents, path)
	delete(s.pushed, path)
	s.mu.Unlock()
	s.notify("textDocument/didClose", lsp.About(path))
}
