package editor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
)

// addUnresolved adds an error for each name that a server can't resolve but reports no error for,
// as rust-analyzer does with a missing type. Sound code has such names too, for example from
// macros that are not run, so they are only fit to be compared before and after an edit.
// It returns the files that it could not ask about.
func (s *sweep) addUnresolved(ctx context.Context, files []string) (failed []string) {
	reported := map[string][]lsp.Diagnostic{}
	for _, problem := range s.problems {
		reported[problem.Path] = append(reported[problem.Path], problem.Diagnostic.Value)
	}
	for _, together := range s.byLanguage(files) {
		if strategyFor(together[0]).traits().unresolvedToken == "" {
			continue
		}
		servers, _, err := s.servers(ctx, representative(together))
		for _, path := range together {
			if err == nil && !slices.Contains(s.unbuilt, s.Workspace.Rel(path)) {
				err = s.addUnresolvedIn(ctx, servers[0], path, reported[path])
			}
			if err != nil {
				failed = append(failed, path)
			}
		}
	}
	return failed
}

func (s *sweep) addUnresolvedIn(ctx context.Context, server lsp.Server, path string, reported []lsp.Diagnostic) error {
	traits, info := strategyFor(path).traits(), server.Info()
	names, err := lsp.TokensOfType(ctx, server, path, traits.unresolvedToken)
	if err != nil || len(names) == 0 {
		return err
	}
	mapper, err := s.text(ctx, path)
	if err != nil {
		return err
	}
	covered := make([]bool, mapper.Lines()+1)
	for _, d := range reported {
		if d.Severity <= lsp.SeverityError || d.Code == traits.inactiveCode {
			for line := max(d.Range.Start.Line, 0); line <= d.Range.End.Line && line < len(covered); line++ {
				covered[line] = true
			}
		}
	}
	for _, name := range firstOfPaths(mapper, names, info.Unit) {
		if name.Start.Line >= len(covered) || covered[name.Start.Line] {
			continue
		}
		word := mapper.Text[mapper.Offset(name.Start, info.Unit):mapper.Offset(name.End, info.Unit)]
		message := lsp.Markup(fmt.Sprintf("cannot resolve `%s`", word))
		found := lsp.Diagnostic{Range: name, Severity: lsp.SeverityError, Message: message, Source: info.Name}
		s.problems = append(s.problems, backend.Problem{
			Path: path, Owner: info.Name, Unit: info.Unit, Diagnostic: lsp.Kept[lsp.Diagnostic]{Value: found},
		})
	}
	return nil
}

// firstOfPaths leaves out the names that are unresolved only because of what comes before
// them: members, and the later parts of a path.
func firstOfPaths(mapper *document.Mapper, names []document.Range, unit document.Unit) (first []document.Range) {
	lastEnd := -1
	for _, name := range names {
		before := strings.TrimRight(mapper.Text[:mapper.Offset(name.Start, unit)], " \t\r\n")
		member := strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..")
		if rest, inPath := strings.CutSuffix(before, "::"); !member && (!inPath || len(rest) != lastEnd) {
			first = append(first, name)
		}
		lastEnd = mapper.Offset(name.End, unit)
	}
	return first
}
