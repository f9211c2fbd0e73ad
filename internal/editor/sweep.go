package editor

import (
	"cmp"
	"context"
	"slices"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/parallel"
	"session-bridge/internal/fault"
)

// batchSize is how many files a server is given at a time.
const batchSize = 16

// sweep is one check of many files.
type sweep struct {
	*View
	problems []backend.Problem
	// asked has, for each file whose problems were fetched, the one server that was asked, or "" if all were.
	asked map[string]string
	// checked also has the files whose problems are now on show.
	checked map[string]bool
	skipped int
	// progress is set for a check of the workspace.
	progress *progress
}

func newSweep(v *View) *sweep {
	return &sweep{View: v, asked: map[string]string{}, checked: map[string]bool{}}
}

// checkAll checks every source file, opened or not, and adds what else is on show.
// It returns what it has found even beside an error.
func checkAll(ctx context.Context, v *View) (problems []backend.Problem, everything bool, err error) {
	sources, err := v.sources(ctx)
	if err != nil {
		return nil, false, err
	}
	if len(sources) == 0 {
		v.note("The workspace has no source files of a known language.")
	}
	s := newSweep(v)
	s.progress = v.takeProgress()
	var unanswered error
	for _, files := range v.byLanguage(sources) {
		failure := refused(s.language(ctx, files), fault.Failed)
		if unanswered, err = cmp.Or(unanswered, failure), noteUnanswered(v, files[0], failure); err != nil {
			break
		}
	}
	if ctx.Err() != nil {
		v.keepProgress(s.progress)
	}
	if err != nil || s.skipped > 0 {
		v.note("%d of %d source files were checked. Give file to check any other.", len(s.checked), len(sources))
	}
	if err != nil {
		return s.problems, false, err
	}
	problems, err = s.withShown(ctx)
	if len(s.checked)+s.skipped+len(problems) == 0 {
		err = cmp.Or(err, unanswered)
	}
	return problems, s.skipped == 0, err
}

// withShown returns the problems that were fetched, and those on show that they don't replace.
func (s *sweep) withShown(ctx context.Context) ([]backend.Problem, error) {
	shown, err := shownProblems(ctx, s.View, "", func(problem backend.Problem) bool {
		server, asked := s.asked[problem.Path]
		return !asked || (server != "" && server != problem.Owner)
	})
	return slices.Concat(s.problems, shown), err
}

// modules has the server push the problems of each of the files' modules. It returns the files that this leaves out.
func (s *sweep) modules(ctx context.Context, files []string, push func(context.Context, lsp.Server, string) error) (rest []string, err error) {
	strategy := strategyFor(files[0])
	for _, module := range strategy.modules(s.View, files) {
		var built []string
		for _, path := range module {
			if strategy.inBuild(s.View, path) {
				built = append(built, path)
			} else {
				rest = append(rest, path)
			}
		}
		if len(built) == 0 {
			continue
		}
		servers, _, err := s.servers(ctx, representative(built))
		if err == nil {
			err = push(ctx, servers[0], representative(built))
		}
		if err != nil {
			return nil, err
		}
		for _, path := range built {
			s.checked[path] = true
		}
	}
	return rest, nil
}

// unopened asks about each file without opening it. It returns the files that the server won't check that way.
func (s *sweep) unopened(ctx context.Context, server lsp.Server, ours bool, files []string) (rest []string, err error) {
	type answer struct {
		found []backend.Problem
		ok    bool
		err   error
	}
	// Our own servers get several questions at once, so that they don't idle between two.
	size := 1
	if ours {
		size = batchSize
	}
	for batch := range slices.Chunk(files, size) {
		for i, a := range parallel.Map(batch, func(path string) (a answer) {
			a.found, a.ok, a.err = pull(ctx, server, path)
			return a
		}) {
			switch path := batch[i]; {
			case a.err != nil:
				err = cmp.Or(err, a.err)
			case a.ok:
				strategyFor(path).noteCaveats(ctx, s.View, path, ours, a.found)
				s.problems, s.asked[path], s.checked[path] = append(s.problems, a.found...), server.Info().Name, true
			default:
				rest = append(rest, path)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return rest, nil
}

// language checks files of one language. It opens only those that the server won't check unopened.
func (s *sweep) language(ctx context.Context, files []string) error {
	strategy := strategyFor(files[0])
	servers, ours, err := s.servers(ctx, representative(files))
	if err != nil {
		return err
	}
	push := strategy.modulePusher(servers[0].Info())
	if ours && push == nil && s.progress != nil {
		defer s.record(servers[0], files)
		files = s.resume(ctx, servers[0], files)
	}
	switch {
	case push != nil:
		files, err = s.modules(ctx, files, push)
	case servers[0].Info().Undeclared:
		// Making sure would flash every file on the user's screen.
		s.note("For %s, these are the problems that VS Code shows, which may be those of open files only.", s.languageOf(files[0]))
		s.skipped, files = s.skipped+len(files), nil
	case !strategy.traits().checksOnlyOpenFiles:
		files, err = s.unopened(ctx, servers[0], ours, files)
	}
	if err != nil {
		return err
	}
	few := strategy.limitFiles(s.View, files)
	s.skipped += len(files) - len(few)
	return s.opened(ctx, few)
}

// opened opens the files some at a time, so that they are also waited for together.
func (s *sweep) opened(ctx context.Context, files []string) error {
	for batch := range slices.Chunk(files, batchSize) {
		if err := openAll(ctx, s.View, batch); err != nil {
			return err
		}
		for _, path := range batch {
			found, err := checkFile(ctx, s.View, path)
			if err != nil {
				return err
			}
			s.problems, s.asked[path], s.checked[path] = append(s.problems, found...), "", true
		}
	}
	return nil
}
