package headless

import (
	"context"
	"slices"
	"sync"
	"time"

	"session-bridge/internal/editor/tree"
)

// Pool holds the running language servers of one workspace. The zero value is
// ready and safe for concurrent use.
type Pool struct {
	mu      sync.Mutex
	servers []*server
}

// get returns the launch's server, once it has started.
func (p *Pool) get(ctx context.Context, l launch, files *tree.Tracker) (*server, error) {
	s, err := p.findOrStart(l, files)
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

func (p *Pool) findOrStart(l launch, files *tree.Tracker) (s *server, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	named := func(s *server) bool { return s.spec.Name == l.spec.Name }
	p.stop(func(s *server) bool { return named(s) && s.fingerprint != l.fingerprint })
	if i := slices.IndexFunc(p.servers, named); i >= 0 {
		s = p.servers[i]
	} else if s, err = startServer(l, files.Now()); err == nil {
		p.servers = append(p.servers, s)
	} else {
		return nil, err
	}
	s.used = time.Now()
	return s, nil
}

// stop ends and drops the unwanted servers, and those that have failed. The caller holds the lock.
func (p *Pool) stop(unwanted func(*server) bool) {
	p.servers = slices.DeleteFunc(p.servers, func(s *server) bool {
		drop := s.stopped() || unwanted(s)
		if drop {
			s.stop()
		}
		return drop
	})
}

// StopIdle stops the servers that have not been asked for in that time. With 0 that is all of them.
func (p *Pool) StopIdle(idle time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop(func(s *server) bool { return time.Since(s.used) >= idle })
}

func (p *Pool) running() []*server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.servers), (*server).stopped)
}

// Runs reports whether the server of that name runs.
func (p *Pool) Runs(name string) bool {
	return slices.ContainsFunc(p.running(), func(s *server) bool { return s.spec.Name == name })
}
