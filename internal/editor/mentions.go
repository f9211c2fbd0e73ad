package editor

import (
	"context"
	"runtime"
	"slices"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/parallel"
	"session-bridge/internal/editor/tree"
)

const (
	// maxOpened bounds the files that one question opens in a server.
	maxOpened = 500
	// maxSideList bounds a list that only accompanies a result.
	maxSideList = 40
)

// wordIndex has the words of one family's files on disk, as of a mark.
type wordIndex struct {
	document.Index
	mark tree.Mark
	// unwatched are the files whose changes nothing reports, and which are therefore read each time.
	unwatched []string
}

// canUseNames reports whether a file can use the names of a family. Components can, though no server of the family reads them.
func canUseNames(family, path string) bool {
	own := language.Family(path)
	return own == family || (family == "script" && slices.Contains([]string{"vue", "svelte", "astro"}, own))
}

// filesWithWords lists, sorted, the files of a family whose newest text may hold a phrase as whole words.
func filesWithWords(ctx context.Context, v *View, family, phrase string) ([]string, error) {
	files, err := v.list(ctx)
	if err != nil {
		return nil, err
	}
	p := v.project()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.words[family] == nil {
		p.words[family] = &wordIndex{}
	}
	index := p.words[family]
	if err := index.update(ctx, p.files, files, family); err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(append(index.Holding(phrase), index.unwatched...), func(path string) bool {
		_, listed := slices.BinarySearch(files.all, path)
		return !listed
	})
	for path := range v.all {
		if canUseNames(family, path) {
			found = append(found, path)
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// update reads the files that are new or have changed.
func (x *wordIndex) update(ctx context.Context, tracker *tree.Tracker, files listing, family string) error {
	if x.mark == files.mark {
		return nil
	}
	changes, _ := tracker.Since(x.mark)
	var stale []string
	for _, change := range changes {
		if x.Has(change.Path) {
			stale = append(stale, change.Path)
		}
	}
	x.unwatched = nil
	for _, path := range files.all {
		if x.Has(path) || !canUseNames(family, path) {
			continue
		} else if tracker.Tracks(path) {
			stale = append(stale, path)
		} else {
			x.unwatched = append(x.unwatched, path)
		}
	}
	for batch := range slices.Chunk(stale, 8*runtime.GOMAXPROCS(0)) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for i, words := range parallel.Map(batch, func(path string) []document.Word {
			file, _ := document.ReadFile(path)
			return document.Words(file.Text)
		}) {
			x.Add(batch[i], words)
		}
	}
	x.mark = files.mark
	return nil
}

// mentionsIn returns the places in a file's code where a name occurs, other than the known ones.
func mentionsIn(ctx context.Context, v *View, path, name string, known map[position]bool) (found []spot) {
	mapper, err := v.text(ctx, path)
	if err != nil {
		return nil
	}
	in := spot{path: path, text: mapper}
	offsets := slices.DeleteFunc(document.Occurrences(mapper.Text, name), func(offset int) bool { return known[in.at(offset).position()] })
	for _, offset := range language.InCode(path, mapper.Text, offsets) {
		found = append(found, in.at(offset))
	}
	return found
}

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

// openAll opens the files in their servers, which can then work on them side by side.
func openAll(ctx context.Context, v *View, files []string) error {
	for _, path := range files {
		if _, _, err := v.attach(ctx, path); err != nil {
			return err
		}
	}
	return nil
}
