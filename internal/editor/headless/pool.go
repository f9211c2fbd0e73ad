package headless

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"session-bridge/internal/editor/tree"
)

// Pool holds the running language servers of one workspace. The zero value is
// ready and safe for concurrent use.
type Pool struct {
	mu      sync.Mutex
	servers map[string]*server
}

// get returns the spec's server, once it has started. It is stopped after idle without use.
func (p *Pool) get(ctx context.Context, spec Spec, root string, files *tree.Tracker, idle time.Duration) (*server, error) {
	s, err := p.findOrStart(spec, root, files, idle)
	if err != nil {
		return nil, err
	}
	select {
	case <-s.ready:
		return s, s.startErr
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *Pool) findOrStart(spec Spec, root string, files *tree.Tracker, idle time.Duration) (*server, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.servers[spec.Name]; s != nil {
		same := slices.Equal(s.spec.Command, spec.Command) && slices.Equal(s.spec.Extensions, spec.Extensions)
		if same && !s.stopped() && s.idle.renew(idle) {
			return s, nil
		}
		s.stop()
		delete(p.servers, spec.Name)
	}
	_, now := files.Since(0)
	s, err := startServer(spec, root, now, idle)
	if err != nil {
		return nil, err
	}
	if p.servers == nil {
		p.servers = map[string]*server{}
	}
	p.servers[spec.Name] = s
	return s, nil
}

func (p *Pool) running() []*server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(p.servers)), (*server).stopped)
}

// Running names the servers that run.
func (p *Pool) Running() (names []string) {
	for _, s := range p.running() {
		names = append(names, s.spec.Name)
	}
	slices.Sort(names)
	return names
}

// Close stops every server.
func (p *Pool) Close() {
	for _, s := range p.running() {
		s.stop()
	}
}
