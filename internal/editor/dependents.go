package editor

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/text"
)

// dependents lists the other files whose errors the drafts may change, nearest first. It goes by the
// names in imports and by the names that the drafts remove, so it may list a file too many.
func dependents(ctx context.Context, v *View, drafts []draft) (found []string, err error) {
	seen := map[string]bool{}
	var queue []string
	for _, d := range drafts {
		if seen[d.before.Path] = true; v.languageOf(d.before.Path) != "" {
			queue = append(queue, d.before.Path)
		}
	}
	add := func(files []string) {
		for _, path := range files {
			if !seen[path] && v.languageOf(path) != "" {
				seen[path], found, queue = true, append(found, path), append(queue, path)
			}
		}
	}
	for _, d := range drafts {
		for _, name := range removedNames(v, d) {
			files, err := filesWithWords(ctx, v, language.Family(d.before.Path), name)
			if err != nil {
				return nil, err
			}
			add(slices.DeleteFunc(files, func(path string) bool { return seen[path] || len(mentionsIn(ctx, v, path, name, nil)) == 0 }))
		}
	}
	search := &importSearch{View: v, asked: map[string]bool{}}
	for ; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		add(strategyFor(queue[0]).importers(ctx, search, queue[0]))
	}
	var untyped []string
	found = slices.DeleteFunc(found, func(path string) bool {
		typed := strategyFor(path).typeChecked(ctx, v, path)
		if !typed {
			untyped = append(untyped, path)
		}
		return !typed
	})
	if len(untyped) > 0 {
		v.note("Not type-checked, so a new error there would not show: %s that may depend on the change, such as %s.",
			text.Count(len(untyped), "file"), v.Workspace.Rel(untyped[0]))
	}
	return found, ctx.Err()
}

// removedNames returns the longest names that a draft takes out of its file's code for good.
func removedNames(v *View, d draft) (names []string) {
	const few, shortest = 8, 3
	if v.languageOf(d.before.Path) == "" {
		return nil
	}
	inCode := func(content string) map[string]bool {
		words := map[string]bool{}
		for _, offset := range language.InCode(d.before.Path, content, document.WordStarts(content)) {
			word, _ := document.WordAt(content, offset)
			words[word] = true
		}
		return words
	}
	kept := inCode(d.after)
	for name := range inCode(d.before.Text) {
		if !kept[name] && len(name) >= shortest && plausibleName(name) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return names[:min(len(names), few)]
}

// importSearch answers each question once, and with nothing after that, so that following imports takes linear time.
type importSearch struct {
	*View
	asked map[string]bool
}

func (s *importSearch) repeats(question ...string) bool {
	key := strings.Join(question, "\x00")
	defer func() { s.asked[key] = true }()
	return s.asked[key]
}

// importing lists the files of a path's language that have the name in an import.
func (s *importSearch) importing(ctx context.Context, path, name string) []string {
	family := language.Family(path)
	if s.repeats(family, name) {
		return nil
	}
	files, _ := filesWithWords(ctx, s.View, family, name)
	return slices.DeleteFunc(files, func(file string) bool {
		mapper, err := s.text(ctx, file)
		return err != nil || language.Family(file) != family || !slices.ContainsFunc(document.Occurrences(mapper.Text, name), func(offset int) bool {
			return onImportLine(spot{file, mapper, offset})
		})
	})
}

// under lists the files of a path's language in a folder, and with deep also those below it.
func (s *importSearch) under(ctx context.Context, path, folder string, deep bool) (found []string) {
	family := language.Family(path)
	if s.repeats(family, folder, strconv.FormatBool(deep)) {
		return nil
	}
	sources, _ := s.sources(ctx)
	first, _ := slices.BinarySearch(sources, folder+"/")
	for _, file := range sources[first:] {
		if !strings.HasPrefix(file, folder+"/") {
			break
		} else if language.Family(file) == family && (deep || filepath.Dir(file) == folder) {
			found = append(found, file)
		}
	}
	return found
}

// onImportLine reports whether a spot may be part of an import, in any of the languages.
func onImportLine(at spot) bool {
	line := strings.TrimSpace(at.text.Line(at.line() - 1))
	// In a block of Go imports, a line is a quoted path and perhaps a name.
	bare := strings.Contains(line, `"`) && (strings.HasPrefix(line, `"`) || strings.HasSuffix(line, `"`)) && isGo(at.path)
	onLine := func(keyword string) bool { return strings.Contains(line, keyword) }
	return bare || slices.ContainsFunc([]string{"import", "from", "require", "include", "use "}, onLine) ||
		language.InImport(at.text.Text, at.offset)
}
