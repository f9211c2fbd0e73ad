// Package spawn starts an interactive agent that a person can see, and gives it a task from a session that it trusts.
//
// All that can be checked is checked before anything is made. If the agent then does not come up, what was made is
// undone, except for a worktree that holds changes.
package spawn

import (
	"context"
	"errors"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/trace"
)

// Request says what to start. Every field may be empty.
type Request struct {
	Name string
	// Folder is absolute.
	Folder string
	// Branch is a new branch, for a new worktree of Folder's repository.
	Branch string
	Agent  string
	Task   string
	// Environ is this process's.
	Environ []string
	// Progress, if set, hears of each step.
	Progress func(string)
}

// Worker is an agent that has been started.
type Worker struct {
	mesh.View
	// MessageID is the task's, if there was one.
	MessageID string `json:"messageId,omitempty"`
	// Watched says that the end of its work will wake the spawner.
	Watched bool `json:"watched"`
	// Open is the command that shows it to the user.
	Open string `json:"open"`
}

// StartFailed is the code for an agent that has not come up.
const StartFailed fault.Code = "start_failed"

// StartLimit is how long an agent may take to get its session.
const StartLimit = 45 * time.Second

// Start starts an agent. The caller has made sure that a person wants that.
func Start(ctx context.Context, m *mesh.Mesh, request Request) (Worker, error) {
	if request.Progress == nil {
		request.Progress = func(string) {}
	}
	p, err := newPlan(ctx, m, request)
	if err != nil {
		return Worker{}, err
	}
	defer p.release()
	if p.tree != nil {
		request.Progress("Making the worktree " + p.tree.path)
		if err := p.tree.add(ctx); err != nil {
			return Worker{}, p.rollBack(ctx, err)
		}
	}
	request.Progress("Starting " + p.Name)
	c, err := p.open(ctx)
	if err != nil {
		return Worker{}, p.rollBack(ctx, err)
	}
	worker, err := p.register(ctx, c)
	if err != nil {
		c.stop()
		return Worker{}, p.rollBack(ctx, err)
	}
	return worker, nil
}

// register waits for the client's session, and gives that its name, its trust and its task.
func (p *plan) register(ctx context.Context, c *client) (Worker, error) {
	session, err := p.awaitSession(ctx, c)
	if err != nil {
		return Worker{}, err
	}
	m := p.mesh
	me, err := m.JoinToSend(ctx, session)
	if err != nil {
		return Worker{}, err
	}
	who := peers.Identity{Explicit: session.ID, Kind: session.Kind, Folder: session.Folder}
	if session, _, err = m.Registry.Start(ctx, who, peers.StartOptions{Name: p.Name, Implicit: true, DefaultShare: m.Settings().Share}); err != nil {
		return Worker{}, err
	}
	err = errors.Join(m.Registry.SaveLineage(session.ID, peers.Lineage{By: me.ID, Depth: p.depth}), m.Registry.Trust(session, me.Session))
	if err != nil {
		return Worker{}, err
	}
	trace.Log("spawned", "session", session.ID, "by", me.ID, "depth", p.depth)
	var worker Worker
	if p.Task != "" {
		sent, err := m.Send(ctx, session.ID, mesh.Draft{Text: p.Task})
		if err != nil {
			return Worker{}, err
		}
		if worker.MessageID = sent.ID; m.CanBeWoken(ctx) {
			watch, err := m.Watch(ctx, session.ID)
			worker.Watched = err == nil && watch.Kept
		}
	}
	worker.View, worker.Open = m.View(session), "bridge focus "+session.Name
	if attach := worker.Terminal.Attach; attach != "" {
		worker.Open = attach
	}
	return worker, nil
}

// rollBack removes the worktree of a start that has failed, and adds to the error what is left.
func (p *plan) rollBack(ctx context.Context, cause error) error {
	failure := fault.From(cause)
	if p.tree == nil || !p.tree.madeBranch {
		return failure
	} else if err := p.tree.remove(context.WithoutCancel(ctx)); err != nil {
		return failure.WithHint("%s The worktree %s stays: %v", failure.Hint, p.tree.path, err)
	}
	return failure.WithHint("%s The new worktree and its branch are gone again.", failure.Hint)
}
