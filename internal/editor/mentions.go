package editor

import (
	"context"
	"path/filepath"
	"slices"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
)

const (
	// maxMentions bounds the files that are opened because they mention a name.
	maxMentions = 100
	// maxAside bounds a list that only accompanies a result.
	maxAside = 40
)

// mentioning returns up to most of the files whose text passes the test.
func (e *Editor) mentioning(ctx context.Context, files []string, test func(content string) bool, most int) (found []string, err error) {
	unsaved, err := e.unsaved(ctx)
	if err != nil {
		return nil, err
	}
	hits, err := scan(ctx, files, unsaved, func(content string) []int {
		if test(content) {
			return []int{0}
		}
		return nil
	}, most)
	for _, hit := range hits {
		found = append(found, hit.File)
	}
	return found, err
}

func mentions(name string) func(content string) bool {
	return func(content string) bool { return len(document.Occurrences(content, name)) > 0 }
}

// openMentions opens the files that mention the name at a spot, where a server would
// not look into them otherwise. With thorough it also does so for other TypeScript projects.
func (e *Editor) openMentions(ctx context.Context, at spot, thorough bool) error {
	script, name := language.Script(at.path), at.name()
	if knowsWholeWorkspace(at.path) || (script && !thorough && e.configured(at.path)) || (!script && e.window != nil) {
		return nil
	}
	sources, err := e.sources(ctx)
	if err != nil {
		return err
	}
	kin := slices.DeleteFunc(slices.Clone(sources), func(path string) bool { return family(path) != family(at.path) })
	files, err := e.mentioning(ctx, kin, mentions(name), maxMentions+1)
	if len(files) > maxMentions && (!script || !e.configured(at.path)) {
		e.noteGap("More than %d files mention %s, and the language server may not have seen the rest.", maxMentions, name)
	}
	for _, path := range files {
		var servers []lsp.Server
		if servers, _, err = e.lookUp(ctx, path); err == nil && !script {
			err = lsp.CaughtUp(ctx, servers[0], path)
		}
		if err != nil {
			break
		}
	}
	return err
}

// family joins the languages whose files can use each other's names.
func family(path string) string {
	switch id := language.Of(path); {
	case language.Script(path):
		return "script"
	case id == "c":
		return "cpp"
	case id != "":
		return id
	}
	return language.Extension(path)
}

// configured reports whether a script belongs to a project, without which tsserver knows only what open files import.
func (e *Editor) configured(path string) bool {
	return e.scriptProject(path) != ""
}

func (e *Editor) scriptProject(path string) string {
	return e.folderWith(filepath.Dir(path), "tsconfig.json", "jsconfig.json")
}
