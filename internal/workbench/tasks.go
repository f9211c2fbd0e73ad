package workbench

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Task is one from tasks.json, or one that an extension has detected.
type Task struct {
	Name   string `json:"name"`
	Folder string `json:"folder,omitempty"`
	// Group is build, test, clean or rebuild.
	Group      string `json:"group,omitempty"`
	Detail     string `json:"detail,omitempty"`
	Background bool   `json:"background"`
	Running    bool   `json:"running"`
}

// Tasks lists the tasks of tasks.json, npm and tsc, which can be found without running the project's code.
func (w *Window) Tasks(ctx context.Context) ([]Task, error) { return w.tasks(ctx, false) }

func (w *Window) tasks(ctx context.Context, everyProvider bool) ([]Task, error) {
	tasks, err := ask[[]Task](ctx, w.code, "tasks/list", object{"everyProvider": everyProvider})
	tasks = slices.DeleteFunc(tasks, func(t Task) bool {
		return t.Folder != "" && !w.space.Holds(t.Folder) && t.Folder != w.editor.WindowFolder
	})
	slices.SortFunc(tasks, func(a, b Task) int { return cmp.Or(cmp.Compare(a.Folder, b.Folder), cmp.Compare(a.Name, b.Name)) })
	return tasks, err
}

// FindTask returns the task with that name, else the only one that has it after its source's, as in "npm: build".
// The session's own folder goes before the window's others.
func (w *Window) FindTask(ctx context.Context, name string) (Task, error) {
	var all []Task
	for _, everyProvider := range []bool{false, true} {
		var err error
		if all, err = w.tasks(ctx, everyProvider); err != nil {
			return Task{}, err
		}
		found := filter(all, func(t Task) bool { return t.Name == name || strings.HasSuffix(t.Name, ": "+name) })
		if len(found) == 0 {
			continue
		}
		for _, better := range []func(Task) bool{func(t Task) bool { return t.Name == name }, func(t Task) bool { return t.Folder == w.editor.WindowFolder }} {
			if some := filter(found, better); len(some) > 0 {
				found = some
			}
		}
		if len(found) > 1 {
			return Task{}, fault.New(fault.Ambiguous, "%d tasks are called %q", len(found), text.Excerpt(name, 100)).WithHint("Give one of: %s.", listed(taskNames(found)))
		}
		return found[0], nil
	}
	return Task{}, fault.New(fault.NotFound, "there is no task %q", text.Excerpt(name, 100)).
		WithHint("%sThe tasks are: %s.", text.DidYouMean(name, taskNames(all)), listed(taskNames(all)))
}

// RunTask runs a task, after those that it depends on.
func (w *Window) RunTask(ctx context.Context, task Task, wait Wait) (Outcome, error) {
	return w.start(ctx, "tasks/run", object{"name": task.Name, "folder": task.Folder}, wait)
}

func taskNames(tasks []Task) (names []string) {
	for _, task := range tasks {
		names = append(names, task.Name)
	}
	return names
}
