package run

import (
	"context"

	"session-bridge/internal/tools/window"
	"session-bridge/internal/workbench"
)

type taskArguments struct {
	Name string `json:"name" min:"1" jsonschema:"As task_list gives it, or another extension's task"`
	Waiting
}

func runTask(ctx context.Context, w *workbench.Window, in taskArguments) (outcome, error) {
	task, err := w.FindTask(ctx, in.Name)
	if err != nil {
		return outcome{}, err
	}
	return begin(ctx, w, in.Waiting, task.Background, func(wait workbench.Wait) (workbench.Outcome, error) { return w.RunTask(ctx, task, wait) })
}

type tasks struct {
	window.Answer
	Tasks []workbench.Task `json:"tasks"`
}

func listTasks(ctx context.Context, w *workbench.Window, _ struct{}) (tasks, error) {
	found, err := w.Tasks(ctx)
	return tasks{window.From(w), found}, err
}

func (list tasks) Text() string {
	r := list.Report()
	if len(list.Tasks) == 0 {
		r.Line("No tasks in tasks.json, package.json or tsconfig.json.")
	}
	for _, task := range list.Tasks {
		r.Line("%s", task.Name+window.Mark(task.Group != "", " ["+task.Group+"]")+window.Mark(task.Background, " [background]")+window.Mark(task.Running, " [running]")+
			window.Mark(task.Folder != "" && task.Folder != list.Workspace, " ["+task.Folder+"]")+window.Mark(task.Detail != "", " │ "+task.Detail))
	}
	return r.String()
}
