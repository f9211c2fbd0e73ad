// Package overlap finds where live sessions' work collides: files that they have changed in one checkout, and changes
// in different worktrees that would not merge. It only advises, and a failure of git never fails a tool call.
package overlap

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"session-bridge/internal/agent"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/overlap/shell"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
	"session-bridge/internal/workspace"
)

const (
	// GitTimeoutSeconds bounds what one hook event waits for git.
	GitTimeoutSeconds = 3
	// pauseFor is how long a kind of check is left out once it has been too slow.
	pauseFor = 2 * time.Minute
)

// Session is a live session of this host.
type Session struct {
	ID, Name string
	// Folder is where it works now.
	Folder string
	// Context changes when its model forgets all that it was told, as after /clear or with a new client.
	Context int
	// SharesFiles says that other sessions' models may learn which files it has changed, and SharesDiff that they can
	// call its git_diff.
	SharesFiles, SharesDiff bool
}

// Tracker serves one event or one call. It is not safe for concurrent use.
type Tracker struct {
	Dir  statedir.Dir
	Home string
	// Me is the id of the session that this process acts for, or "".
	Me string
	// Sessions returns the live sessions, Me among them.
	Sessions func() []Session
	// ForPerson says that the user reads the result, so that share groups hide nothing.
	ForPerson bool
	// Changed hears of files that a session has changed through its shell, and Wrote tells whether it has ever changed one.
	Changed func(id string, paths []string)
	Wrote   func(id, path string) bool
	// Note sends a session a note from Me that wakes nobody.
	Note func(id, text string) error

	sessions  []Session
	records   map[string]*record
	checkouts map[string]*checkout
}

// Concerns reports whether OnEvent has any use for an event.
func Concerns(event *agent.Event) bool {
	tool := event.Tool
	edits := len(tool.Writes) > 0 || strings.HasPrefix(tool.Own, "edit_") || tool.Own == "code_action_apply"
	return (event.Kind == agent.ToolStarting || event.Kind == agent.ToolFinished) && (tool.Command || edits)
}

// OnEvent follows one of Me's tool calls, whose paths are absolute, and adds what there is to say to the reply.
func (t *Tracker) OnEvent(ctx context.Context, event *agent.Event, reply *agent.Reply) {
	folder := workspace.Real(event.Folder)
	if !filepath.IsAbs(folder) {
		folder = workspace.Real(t.session(t.Me).Folder)
	}
	// A command that is known to write, such as a patch, needs no guessing.
	command := event.Tool.Command && len(event.Tool.Writes) == 0
	switch starting := event.Kind == agent.ToolStarting; {
	case starting && command:
		t.beforeCommand(ctx, event.Tool.ID, shell.Read(event.Tool.Subject, folder, t.Home), gitdir.Root(folder), reply)
	case command:
		t.afterCommand(ctx, event.Tool.ID, reply)
	case starting:
		t.beforeEdit(ctx, gitdir.Root(folder), event.Tool.Writes)
	case event.Tool.Own != "":
		var edited []string
		t.update(ctx, func() { edited, t.record(t.Me).Unchecked = t.record(t.Me).Unchecked, nil })
		t.check(ctx, edited, reply)
	default:
		t.AfterEdit(ctx, event.Tool.Writes, reply)
	}
}

// AfterEdit records that Me has written those files, and says whose work they collide with.
func (t *Tracker) AfterEdit(ctx context.Context, paths []string, reply *agent.Reply) {
	t.update(ctx, func() { t.claimEdits(paths) })
	t.check(ctx, paths, reply)
}

// NoteEdit records that one of bridge's own tools has written those files. The event that ends its call checks them.
func (t *Tracker) NoteEdit(ctx context.Context, paths []string) {
	t.update(ctx, func() {
		t.claimEdits(paths)
		t.record(t.Me).Unchecked = keepLast(append(t.record(t.Me).Unchecked, paths...), MaxClaims)
	})
}

// beforeEdit finds out whose changes a file holds while that can still be told from the edit's own.
func (t *Tracker) beforeEdit(ctx context.Context, root string, paths []string) {
	files := byCheckout(paths)
	if len(paths) == 0 && root != "" {
		files[root] = nil
	}
	for root, files := range files {
		if claimed := t.claimedByOthers(root, files); len(claimed) > 0 || t.othersRanCommands(root) {
			t.checkWithTimeout(ctx, afterEdits, func(ctx context.Context) error { return t.refresh(ctx, root, claimed) })
		}
	}
}

func (t *Tracker) check(ctx context.Context, paths []string, reply *agent.Reply) {
	for root, files := range byCheckout(paths) {
		if t.alone(root) {
			continue
		}
		t.checkWithTimeout(ctx, afterEdits, func(ctx context.Context) error {
			var err error
			if claimed := t.claimedByOthers(root, files); len(claimed) > 0 {
				if err = t.refresh(ctx, root, claimed); err == nil {
					t.warnOfClaims(ctx, root, files, reply)
				}
			}
			return errors.Join(err, t.checkAcross(ctx, root, files, reply))
		})
	}
}

func (t *Tracker) beforeCommand(ctx context.Context, id string, line shell.Line, root string, reply *agent.Reply) {
	if line.ReadOnly {
		return
	}
	if len(line.Takes) > 0 {
		t.guard(ctx, line.Takes, reply)
	} else if root != "" && t.othersRanCommands(root) {
		t.checkWithTimeout(ctx, afterCommands, func(ctx context.Context) error { return t.refresh(ctx, root, nil) })
	}
	if root != "" {
		t.update(ctx, func() { t.record(t.Me).begin(run{ID: id, Root: root, Head: gitdir.Head(root), Start: time.Now()}) })
	}
}

func (t *Tracker) afterCommand(ctx context.Context, id string, reply *agent.Reply) {
	if t.record(t.Me).running(id) == nil {
		return
	}
	var ended run
	t.update(ctx, func() {
		if running := t.record(t.Me).running(id); running != nil {
			running.End = time.Now()
			ended = *running
		}
	})
	if ended.Root == "" || t.alone(ended.Root) {
		return
	}
	t.checkWithTimeout(ctx, afterCommands, func(ctx context.Context) error {
		if err := t.refresh(ctx, ended.Root, nil); err != nil {
			return err
		}
		files := t.record(t.Me).claimedSince(ended.Root, ended.End)
		t.warnOfClaims(ctx, ended.Root, files, reply)
		for _, known := range t.record(t.Me).Conflicts {
			if known.Root == ended.Root && !known.holds(t.session(t.Me)) {
				files = append(files, known.File)
			}
		}
		c := t.checkout(ended.Root)
		if c.jumpedFrom(ctx, ended.Head) {
			return t.checkAcross(ctx, c.root, nil, reply)
		} else if files = append(files, c.changedSince(ctx, ended.Head)...); len(files) > 0 {
			return t.checkAcross(ctx, c.root, files, reply)
		}
		return nil
	})
}

// The kinds of check, each of which pauses by itself.
const (
	afterEdits    = "edits"
	afterCommands = "commands"
	ofConflicts   = "marks"
)

// checkWithTimeout runs a check that nobody has asked for. One that runs out of time is left out for a while, so that a slow
// repository costs one wait and not one for every call.
func (t *Tracker) checkWithTimeout(ctx context.Context, kind string, check func(context.Context) error) {
	if time.Now().Before(t.record(t.Me).Paused[kind]) {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, GitTimeoutSeconds*time.Second)
	defer cancel()
	trace.Dropped("checking for overlap", check(bounded), "session", t.Me, "check", kind)
	if bounded.Err() != nil && ctx.Err() == nil {
		t.update(ctx, func() { t.record(t.Me).pause(kind, time.Now().Add(pauseFor)) })
	}
}

// byCheckout sorts absolute paths, in any spelling, by the root of their worktree, and makes them relative to it.
func byCheckout(paths []string) map[string][]string {
	files := map[string][]string{}
	for _, path := range paths {
		path = workspace.Real(path)
		if root := gitdir.Root(filepath.Dir(path)); root != "" {
			if file := (workspace.Workspace{Root: root}).Rel(path); file != ".git" && !strings.HasPrefix(file, ".git/") {
				files[root] = append(files[root], asGitSpells(file, runtime.GOOS))
			}
		}
	}
	return files
}

// asGitSpells composes a name's accents on macOS, as git does there whichever way the disk stores them.
func asGitSpells(file, system string) string {
	if system == "darwin" {
		return norm.NFC.String(file)
	}
	return file
}

func keepLast[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
