package editor

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/statedir"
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
	files, err := e.mentioning(ctx, kin, func(content string) bool { return len(document.Occurrences(content, name)) > 0 }, maxMentions)
	if len(files) == maxMentions && (!script || !e.configured(at.path)) {
		e.note("More than %d files mention %s, and the language server may not have seen the rest.", maxMentions, name)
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
	for folder := filepath.Dir(path); e.Workspace.Holds(folder) && folder != "/"; folder = filepath.Dir(folder) {
		if statedir.Exists(filepath.Join(folder, "tsconfig.json")) || statedir.Exists(filepath.Join(folder, "jsconfig.json")) {
			return true
		}
	}
	return false
}

// dynamicUses finds a name in the files that load one of the known uses' modules, or an unknown module, at run time.
func (e *Editor) dynamicUses(ctx context.Context, at spot, known []Location) ([]Location, error) {
	if !loadsAtRunTime(at.path) {
		return nil, nil
	}
	modules := map[string]bool{anyModule: true}
	for _, location := range known {
		modules[moduleName(location.File)] = true
	}
	// A name that stays within its file is most likely a local one.
	if len(modules) == 2 && !slices.ContainsFunc(known, exported) {
		return nil, nil
	}
	files, err := e.dynamicImporters(ctx, modules)
	if err != nil {
		return nil, err
	}
	unsaved, err := e.unsaved(ctx)
	if err != nil {
		return nil, err
	}
	hits, err := scan(ctx, files, unsaved, wordMatcher(at.name()), len(known)+maxAside)
	hits = slices.DeleteFunc(hits, func(hit Location) bool { return slices.Contains(known, hit) })
	return hits[:min(len(hits), maxAside)], err
}

func exported(l Location) bool {
	return strings.Contains(l.Text, "export") || !language.Script(l.File)
}

func loadsAtRunTime(path string) bool {
	return language.Script(path) || language.Of(path) == "python"
}

// anyModule stands for a module whose name is computed.
const anyModule = "*"

// moduleName is the last part of the name under which a file is imported.
func moduleName(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	if name == "index" || name == "__init__" {
		return filepath.Base(filepath.Dir(path))
	}
	return name
}

// dynamicImport captures the module, where that is one plain string.
var dynamicImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\\b(?:import|require|import_module|__import__)\\(\\s*(?:['\"`]([^'\"`$]+)['\"`]\\s*[,)])?")
})

func importsIn(path, content string) (modules []string) {
	if !strings.Contains(content, "import(") && !strings.Contains(content, "require(") && !strings.Contains(content, "import_") {
		return nil
	}
	for _, match := range dynamicImport().FindAllStringSubmatch(content, -1) {
		switch specifier := match[1]; {
		case specifier == "":
			modules = append(modules, anyModule)
		case language.Script(path):
			modules = append(modules, moduleName(filepath.Join(filepath.Dir(path), specifier)))
		default:
			modules = append(modules, specifier[strings.LastIndexByte(specifier, '.')+1:])
		}
	}
	return modules
}

// dynamicImporters lists the files that load one of the modules at run time. It reads only what has changed since last time.
func (e *Editor) dynamicImporters(ctx context.Context, modules map[string]bool) (files []string, err error) {
	sources, err := e.sources(ctx)
	if err != nil {
		return nil, err
	}
	p := e.project()
	p.mu.Lock()
	defer p.mu.Unlock()
	changes, mark := p.files.Since(p.indexed)
	wanted := func(module string) bool { return modules[module] }
	for _, change := range changes {
		delete(p.imports, change.Path)
		if _, listed := slices.BinarySearch(sources, change.Path); listed && loadsAtRunTime(change.Path) {
			file, _ := document.ReadFile(change.Path)
			if loaded := importsIn(change.Path, file.Text); loaded != nil {
				p.imports[change.Path] = loaded
			}
		}
	}
	p.indexed = mark
	for path, loaded := range p.imports {
		if slices.ContainsFunc(loaded, wanted) {
			files = append(files, path)
		}
	}
	for path, content := range e.fallback.Unsaved {
		if loadsAtRunTime(path) && slices.ContainsFunc(importsIn(path, content), wanted) {
			files = append(files, path)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}
