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
)

// dynamicUses finds a name in the files that load one of the known uses' modules, or an unknown module, at run time.
func dynamicUses(ctx context.Context, v *View, at spot, known []Location) ([]Location, error) {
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
	files, err := dynamicImporters(ctx, v, modules)
	if err != nil {
		return nil, err
	}
	unsaved, err := v.unsaved(ctx)
	if err != nil {
		return nil, err
	}
	hits, err := scan(ctx, files, unsaved, wordMatcher(at.name()), len(known)+maxSideList)
	hits = slices.DeleteFunc(hits, func(hit Location) bool { return slices.Contains(known, hit) })
	return hits[:min(len(hits), maxSideList)], err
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
func dynamicImporters(ctx context.Context, v *View, modules map[string]bool) (files []string, err error) {
	sources, err := v.sources(ctx)
	if err != nil {
		return nil, err
	}
	p := v.project()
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
	for path, content := range v.fallback.Unsaved {
		if loadsAtRunTime(path) && slices.ContainsFunc(importsIn(path, content), wanted) {
			files = append(files, path)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}
