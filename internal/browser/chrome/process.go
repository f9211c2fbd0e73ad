package chrome

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

const (
	exitGrace = 3 * time.Second
	portFile  = "DevToolsActivePort"
)

// Options say how to run a browser.
type Options struct {
	Program string
	// Home is the folder that holds the profiles.
	Home string
	// Profile names one that is kept. Without it the browser gets a throwaway one.
	Profile  string
	Headless bool
	// DebugPort also opens a port on loopback, which any local user can reach.
	DebugPort bool
	// Flags are the user's own, and come last.
	Flags []string
}

// Process is a running browser. It exits by itself when its pipe closes, so it
// does not outlive this process even after kill -9.
type Process struct {
	Transport wire.Transport

	child   *proc.Child
	profile *profile
	stop    sync.Once
}

// Start runs a browser with one blank tab.
func Start(ctx context.Context, options Options) (*Process, error) {
	profile, err := claimProfile(ctx, options.Home, options.Profile)
	if err != nil {
		return nil, err
	}
	p := &Process{profile: profile}
	if err := p.start(options); err != nil {
		profile.release()
		return nil, fault.New(fault.NoBrowser, "the browser did not start: %w", err).WithHint("Set BRIDGE_CHROME to a working Chrome, Chromium or Edge.")
	}
	go removeOrphanedProfiles(options.Home)
	return p, nil
}

func (p *Process) start(options Options) error {
	// A file, since a pipe to a killed owner would end the browser before it has saved its cookies.
	log, err := statedir.Create(filepath.Join(p.profile.path, "stderr.log"), os.O_TRUNC)
	if err != nil {
		return err
	}
	defer log.Close()
	theirCommands, commands, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirCommands.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		_ = commands.Close()
		return err
	}
	defer theirReplies.Close()
	p.Transport = wire.Pipe(replies, commands)
	cmd := exec.Command(options.Program, arguments(options, p.profile.path)...)
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles = p.profile.path, log, []*os.File{theirCommands, theirReplies}
	if p.child, err = proc.Start(cmd, proc.Options{Unguarded: true}); err != nil {
		_ = p.Transport.Close()
	}
	return err
}

// PID is the browser's process id.
func (p *Process) PID() int { return p.child.PID() }

// Endpoint is the URL of the debugging port, or "" if there is none yet.
func (p *Process) Endpoint() string {
	if port, _ := activePort(p.profile.path); port != "" {
		return "http://127.0.0.1:" + port
	}
	return ""
}

// StderrTail is the end of what the browser wrote to stderr. Call it before Stop.
func (p *Process) StderrTail() string { return strings.TrimSpace(text.Tail(p.child.Stderr(), 800)) }

// Stop ends the browser, by force if it takes long, and gives up its profile. It may be called again.
func (p *Process) Stop() {
	p.stop.Do(func() {
		_ = p.Transport.Close()
		p.child.Stop(exitGrace)
		p.profile.release()
	})
}
