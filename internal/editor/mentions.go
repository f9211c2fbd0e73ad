package editor

import (
	"context"
	"slices"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
)

const (
	// maxMentions bounds the files that are opened because they mention a name.
	maxMentions = 100
	// maxAside bounds a list that only accompanies a result.
	maxAside = 40
)

// filesHolding returns up to most of the files whose text passes the test.
func filesHolding(ctx context.Context, v *View, files []string, test func(content string) bool, most int) (found []string, err error) {
	unsaved, err := v.unsaved(ctx)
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

// openMentions opens the files of its language that mention the name at a spot.
// If the server depends on that, having too many of them is a gap.
func openMentions(ctx context.Context, v *View, at spot, needed bool) ([]string, error) {
	sources, err := v.sources(ctx)
	if err != nil {
		return nil, err
	}
	family := language.Family(at.path)
	kin := slices.DeleteFunc(slices.Clone(sources), func(path string) bool { return language.Family(path) != family })
	files, err := filesHolding(ctx, v, kin, mentions(at.name()), maxMentions+1)
	if len(files) > maxMentions && needed {
		v.noteGap("More than %d files mention %s, and the language server may not have seen the rest.", maxMentions, at.name())
	}
	for i := 0; err == nil && i < len(files); i++ {
		_, _, err = v.attach(ctx, files[i])
	}
	return files, err
}
