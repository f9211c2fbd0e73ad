package editor

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/parallel"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Query is a search for text.
type Query struct {
	Text string
	// Include is a glob or a folder. Without a slash it matches at any depth.
	Include                      string
	Regex, IgnoreCase, WholeWord bool
	Offset                       int
}

// Search finds text in the workspace's newest text, without ignored, excluded and secret files.
func Search(ctx context.Context, v *View, query Query) (Locations, error) {
	match, err := query.matcher()
	if err != nil {
		return Locations{}, err
	}
	included, err := includer(v, query.Include)
	if err != nil {
		return Locations{}, err
	}
	unsaved, err := v.unsaved(ctx)
	if err != nil {
		return Locations{}, err
	}
	files, err := searchable(ctx, v, unsaved)
	if err != nil {
		return Locations{}, err
	}
	if files = slices.DeleteFunc(files, func(path string) bool { return ctx.Err() != nil || !included(path) }); ctx.Err() != nil {
		return Locations{}, ctx.Err()
	} else if len(files) == 0 && query.Include != "" {
		v.note("include matches no file. Ignored, excluded and secret files don't count.")
	} else if len(files) == 0 {
		v.note("The workspace has no file to search. Ignored, excluded and secret files don't count.")
	}
	hits, err := scan(ctx, files, unsaved, match, query.enough())
	found := pageOf(v, hits, query.Offset, true)
	if len(hits) == query.enough() {
		found.Total = 0
	}
	return found, err
}

// enough is a number of hits that reaches beyond the page that is asked for.
func (q Query) enough() int { return min(q.Offset, math.MaxInt32) + maxText/20 }

// matcher gives the offsets of matches in a text whose lines end in LF.
type matcher func(content string) []int

func wordMatcher(word string) matcher {
	return func(content string) []int { return document.Occurrences(content, word) }
}

func (q Query) matcher() (matcher, error) {
	pattern := document.WithLF(q.Text)
	if !q.Regex {
		pattern = regexp.QuoteMeta(pattern)
	}
	flags := "(?m)"
	if q.IgnoreCase {
		flags = "(?mi)"
	}
	expression, err := regexp.Compile(flags + pattern)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "the query is no regular expression: %s", text.Excerpt(strings.Replace(err.Error(), flags, "", 1), 200)).
			WithHint("The syntax is RE2's. Without regex, the query is plain text.")
	}
	most := q.enough()
	if q.WholeWord {
		most = -1
	}
	return func(content string) (offsets []int) {
		for _, span := range expression.FindAllStringIndex(content, most) {
			if !q.WholeWord || document.WholeWord(content, span[0], span[1]) {
				offsets = append(offsets, span[0])
			}
		}
		return offsets
	}, nil
}

func includer(v *View, include string) (func(path string) bool, error) {
	glob := filepath.Clean(v.Workspace.Rel(include))
	if glob == "." || glob == v.Workspace.Root {
		return func(string) bool { return true }, nil
	} else if !doublestar.ValidatePattern(glob) {
		return nil, fault.New(fault.InvalidArgument, "include is no glob: %s", text.Excerpt(include, 100)).WithHint("Write it as src/**/*.ts or *.{go,mod}.")
	} else if tree.TooComplex(glob) {
		return nil, fault.New(fault.InvalidArgument, "include has too many alternatives or wildcards").WithHint("Write it as src/**/*.{ts,tsx}, or search more than once.")
	} else if !v.Workspace.Holds(v.Workspace.Abs(glob)) {
		_, err := v.Workspace.Resolve(include)
		return nil, cmp.Or(err, error(fault.New(fault.InvalidArgument, "include is relative to the workspace").WithHint("Write it as src/**/*.ts.")))
	}
	if !strings.Contains(include, "/") {
		glob = "**/" + glob
	}
	return func(path string) bool {
		rel := v.Workspace.Rel(path)
		return rel == glob || doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob+"/**", rel)
	}, nil
}

// searchable lists the files to search, with those that so far exist only in an editor.
func searchable(ctx context.Context, v *View, unsaved map[string]string) ([]string, error) {
	var excludes []string
	if v.window != nil {
		var err error
		if excludes, err = v.window.Excludes(ctx); err != nil {
			return nil, err
		}
		// The others start at the window's folder, and would name different files from another.
		excludes = slices.DeleteFunc(excludes, func(glob string) bool {
			return tree.TooComplex(glob) || (v.WindowFolder != v.Workspace.Root && !strings.HasPrefix(glob, "**/"))
		})
	}
	files, err := v.walk(ctx, excludes)
	for path := range unsaved {
		if !statedir.Exists(path) {
			files = append(files, path)
		}
	}
	slices.Sort(files)
	return files, err
}

func (v *View) walk(ctx context.Context, excludes []string) (files []string, err error) {
	userSettings := cmp.Or(v.finder.Getenv("XDG_CONFIG_HOME"), filepath.Join(v.finder.Getenv("HOME"), ".config"))
	filter := tree.Filter{Excludes: append(excludes, "**/node_modules", "**/site-packages"), UserIgnoreFile: filepath.Join(userSettings, "git", "ignore")}
	for _, folder := range v.Workspace.Folders() {
		found, err := tree.Walk(ctx, folder, filter)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return slices.DeleteFunc(files, v.Workspace.Secret), nil
}

// scan searches files in order, on every core, until it has enough hits.
func scan(ctx context.Context, files []string, unsaved map[string]string, match matcher, enough int) (hits []Location, err error) {
	const filesPerTask = 64
	for batch := range slices.Chunk(files, filesPerTask*runtime.GOMAXPROCS(0)) {
		if len(hits) >= enough || ctx.Err() != nil {
			break
		}
		for _, found := range parallel.Map(slices.Collect(slices.Chunk(batch, filesPerTask)), func(paths []string) (found []Location) {
			for _, path := range paths {
				found = append(found, scanFile(path, unsaved, match, enough-len(found))...)
			}
			return found
		}) {
			hits = append(hits, found...)
		}
	}
	return hits[:min(len(hits), enough)], ctx.Err()
}

// scanFile passes over a file that is no text, or too large to read.
func scanFile(path string, unsaved map[string]string, match matcher, enough int) (hits []Location) {
	if enough <= 0 {
		return nil
	}
	content, err := latest(unsaved, path)
	if err != nil {
		return nil
	}
	content = document.WithLF(content)
	offsets := match(content)
	if len(offsets) == 0 {
		return nil
	}
	mapper := document.NewMapper(content)
	for _, offset := range offsets[:min(len(offsets), enough)] {
		hit := locationAt(path, mapper, offset)
		_, hit.Unsaved = unsaved[path]
		hits = append(hits, hit)
	}
	return hits
}
