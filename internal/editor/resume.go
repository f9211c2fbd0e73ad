package editor

import (
	"context"
	"maps"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
)

// progressLifetime bounds how long a change that no file event reports, as in an ignored folder, can go unseen.
const progressLifetime = 2 * time.Minute

// progress is how far a check of the workspace had come when its time ran out.
// The next one goes on from there, if nothing has changed.
type progress struct {
	mark    tree.Mark
	unsaved map[string]string
	stopped time.Time
	files   map[string]checkedFile
}

type checkedFile struct {
	// server is the one of ours that answered. After a restart it is another.
	server   lsp.Server
	asked    string
	problems []backend.Problem
}

// takeProgress returns what the last check has left if that still holds, and else an empty start. The View is in sync.
func (v *View) takeProgress() *progress {
	p := v.project()
	p.mu.Lock()
	defer p.mu.Unlock()
	last, mark := p.progress, p.files.Now()
	if p.progress = nil; last != nil && time.Since(last.stopped) < progressLifetime && maps.Equal(last.unsaved, v.all) {
		if changes, _ := p.files.Since(last.mark); len(changes) == 0 {
			return last
		}
	}
	return &progress{mark: mark, unsaved: v.all, files: map[string]checkedFile{}}
}

func (v *View) keepProgress(made *progress) {
	p := v.project()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress, made.stopped = made, time.Now()
}

// resume takes over what a server has already said about the files, and returns the rest.
func (s *sweep) resume(ctx context.Context, server lsp.Server, files []string) (rest []string) {
	for _, path := range files {
		if known := s.progress.files[path]; known.server == server {
			s.problems, s.asked[path], s.checked[path] = append(s.problems, known.problems...), known.asked, true
			strategyFor(path).noteCaveats(ctx, s.View, path, true, known.problems)
		} else {
			rest = append(rest, path)
		}
	}
	return rest
}

// record adds what a server has said about the files to the progress.
func (s *sweep) record(server lsp.Server, files []string) {
	byFile := map[string][]backend.Problem{}
	for _, problem := range s.problems {
		byFile[problem.Path] = append(byFile[problem.Path], problem)
	}
	for _, path := range files {
		if asked, done := s.asked[path]; done {
			s.progress.files[path] = checkedFile{server: server, asked: asked, problems: byFile[path]}
		}
	}
}
