package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"session-bridge/internal/agent"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// TooMany is the code for a spawn past one of its limits.
const TooMany fault.Code = "too_many"

// defaultAgent is what a shell spawns. An agent spawns its own kind.
const defaultAgent = claudecode.Name

// plan is a Request that has been checked and completed.
type plan struct {
	Request
	mesh *mesh.Mesh
	// spawner is nil in a shell that has no session yet.
	spawner  *peers.Session
	launcher agent.Launcher
	launch   agent.Launch
	tree     *worktree
	depth    int
	// locks keep the name, and a place within the limit, until the worker has its session.
	locks []*filelock.Lock
}

func newPlan(ctx context.Context, m *mesh.Mesh, request Request) (*plan, error) {
	p := &plan{Request: request, mesh: m, depth: 1}
	var err error
	if p.spawner, err = m.Session(ctx); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{p.checkTask, p.findFolder, p.chooseName, p.findAgent, p.reservePlace} {
		if err := step(ctx); err != nil {
			p.release()
			failure := fault.From(err)
			return nil, failure.WithHint("Nothing was started. %s", strings.TrimPrefix(failure.Hint, "Nothing was sent. "))
		}
	}
	return p, nil
}

func (p *plan) release() {
	for _, lock := range p.locks {
		lock.Release()
	}
}

func (p *plan) checkTask(context.Context) error {
	if settings := p.mesh.Settings(); !settings.Reachable && !settings.AutoStart {
		return fault.New(fault.Denied, "a new agent would not be a peer, since the setting reachable is false").WithHint("`bridge config reachable true` changes that.")
	} else if p.Task == "" {
		return nil
	}
	return mesh.CheckText(p.Task)
}

func (p *plan) findFolder(ctx context.Context) (err error) {
	if info, err := os.Stat(p.Folder); err != nil || !info.IsDir() {
		return fault.New(fault.NotFound, "%s is no folder", p.Folder).WithHint("Name one that exists.")
	}
	if p.Folder = workspace.Real(p.Folder); p.Branch == "" {
		return nil
	}
	if p.tree, err = planWorktree(ctx, p.Folder, p.Branch); err == nil {
		p.Folder = filepath.Join(p.tree.path, p.tree.subfolder)
	}
	return err
}

func (p *plan) chooseName(context.Context) error {
	if p.Name != "" {
		if err := peers.CheckName(p.Name); err != nil {
			return err
		} else if free, err := p.takeName(p.Name); free || err != nil {
			return err
		}
		return fault.New(fault.InvalidArgument, "the name %s is taken", p.Name).WithHint("Choose another, or send that session the task. " + peers.ListHint)
	}
	base := text.Head(peers.FitName(cmp.Or(p.Branch, filepath.Base(p.Folder))), 56)
	for n := 1; ; n++ {
		if p.Name = base; n > 1 {
			p.Name += "-" + strconv.Itoa(n)
		}
		if free, err := p.takeName(p.Name); free || err != nil {
			return err
		}
	}
}

func (p *plan) takeName(name string) (bool, error) {
	holder, err := p.mesh.Registry.Resolve(name)
	if (err == nil && !holder.Stopped() && !p.mesh.Registry.GivesUpName(holder)) || fault.Is(err, fault.Ambiguous) {
		return false, nil
	}
	return p.tryLock("spawn/name/" + strings.ToLower(name))
}

func (p *plan) tryLock(name string) (bool, error) {
	if err := p.mesh.Dir.Init(); err != nil {
		return false, err
	}
	lock, err := filelock.Try(p.mesh.Dir.SharedLockFile(), name)
	if err == nil {
		p.locks = append(p.locks, lock)
	} else if errors.Is(err, filelock.ErrHeld) {
		return false, nil
	}
	return err == nil, p.mesh.Dir.Explain(err)
}

func (p *plan) findAgent(context.Context) (err error) {
	options := agent.LaunchOptions{Name: p.Name, Folder: p.Folder, Environ: p.Environ, WithTask: p.Task != ""}
	own := p.mesh.Who.Kind.Agent()
	if p.Agent = strings.ToLower(p.Agent); own != nil && cmp.Or(p.Agent, own.Name()) == own.Name() {
		if p.Agent = own.Name(); p.mesh.Client() != nil {
			options.Spawner = proc.Args(p.mesh.Client().PID)
		}
	}
	p.Agent = cmp.Or(p.Agent, defaultAgent)
	var known bool
	if p.launcher, known = agent.Named(p.Agent).(agent.Launcher); !known {
		var names []string
		for _, each := range agent.All() {
			if _, launches := each.(agent.Launcher); launches {
				names = append(names, each.Name())
			}
		}
		return fault.New(fault.InvalidArgument, "%q is no agent that bridge can start", text.Excerpt(p.Agent, 40)).WithHint("The agents are %s.", strings.Join(names, ", "))
	}
	if p.launch, err = p.launcher.Launch(options); err != nil {
		return err
	}
	// With the variables of the spawner's session, the worker's commands would act as that.
	p.launch.Environ = claudecode.Environ(p.launch.Environ).Detached()
	return p.checkTerminal()
}

// reservePlace applies the limits. Starts that run side by side each hold one of the places that are free.
func (p *plan) reservePlace(context.Context) error {
	limits := p.mesh.Settings().Spawn
	if p.spawner != nil {
		p.depth = p.mesh.Registry.Lineage(p.spawner.ID).Depth + 1
	}
	if p.depth > limits.MaxDepth {
		return fault.New(TooMany, "this session was itself spawned, and spawn.maxDepth is %d", limits.MaxDepth).
			WithHint("Ask the session that spawned it. The user can raise the limit: bridge config spawn.maxDepth %d", p.depth)
	}
	var running []*peers.Session
	for _, session := range p.mesh.Registry.List() {
		if p.mesh.Registry.Lineage(session.ID).By != "" && p.mesh.Registry.State(session) != peers.Away {
			running = append(running, session)
		}
	}
	for place := len(running); place < limits.MaxRunning; place++ {
		if free, err := p.tryLock(fmt.Sprint("spawn/place/", place)); free || err != nil {
			return err
		}
	}
	return fault.New(TooMany, "spawn.maxRunning is %d, and that many spawned agents are open or starting", limits.MaxRunning).
		WithHint("Give the task to one of them (%s), or have the user close one or raise that setting.", peers.Labels(running))
}
