package editor

import (
	"cmp"
	"context"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
)

// sweep is one check of the whole workspace.
type sweep struct {
	*View
	problems []backend.Problem
	// checked has, for each file that was checked, the one server that was asked, or "" if all were.
	checked map[string]string
	// pushed counts the files whose problems are now on show.
	pushed, skipped int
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
	s := sweep{View: v, checked: map[string]string{}}
	var unanswered error
	for _, files := range v.byLanguage(sources) {
		failure := refused(s.language(ctx, files), fault.Failed)
		if unanswered, err = cmp.Or(unanswered, failure), noteUnanswered(v, files[0], failure); err != nil {
			break
		}
	}
	if err != nil || s.skipped > 0 {
		v.note("%d of %d source files were checked. Give file to check any other.", len(s.checked)+s.pushed, len(sources))
	}
	if err != nil {
		return s.problems, false, err
	}
	shown, err := shownProblems(ctx, v, "", func(problem backend.Problem) bool {
		asked, checked := s.checked[problem.Path]
		return !checked || (asked != "" && asked != problem.Owner)
	})
	if len(s.checked)+s.pushed+s.skipped+len(shown) == 0 {
		err = cmp.Or(err, unanswered)
	}
	return append(s.problems, shown...), s.skipped == 0, err
}

// modules has the server push the problems of each of the files' modules.
func (s *sweep) modules(ctx context.Context, files []string, push func(context.Context, lsp.Server, string) error) error {
	for _, module := range strategyFor(files[0]).modules(s.View, files) {
		servers, _, err := s.servers(ctx, typical(module))
		if err == nil {
			err = push(ctx, servers[0], typical(module))
		}
		if err != nil {
			return err
		}
		s.pushed += len(module)
	}
	return nil
}

// language checks the files of one language. It opens only those that the server won't check unopened.
func (s *sweep) language(ctx context.Context, files []string) error {
	servers, _, err := s.servers(ctx, typical(files))
	if err != nil {
		return err
	}
	if push := strategyFor(files[0]).modulePusher(servers[0].Info()); push != nil {
		return s.modules(ctx, files, push)
	}
	if servers[0].Info().Undeclared {
		// Making sure would flash every file on the user's screen.
		s.note("For %s, these are the problems that VS Code shows, which may be those of open files only.", s.languageOf(files[0]))
		s.skipped += len(files)
		return nil
	}
	var rest []string
	for _, path := range files {
		switch found, ok, err := pull(ctx, servers[0], path); {
		case err != nil:
			return err
		case ok:
			s.problems, s.checked[path] = append(s.problems, found...), servers[0].Info().Name
		case len(rest) < maxMentions:
			rest = append(rest, path)
		default:
			s.skipped++
		}
	}
	// Opened all at once, they are also waited for all at once.
	for _, path := range rest {
		if _, _, err := s.attach(ctx, path); err != nil {
			return err
		}
	}
	for _, path := range rest {
		found, err := checkFile(ctx, s.View, path)
		if err != nil {
			return err
		}
		s.problems, s.checked[path] = append(s.problems, found...), ""
	}
	return nil
}
