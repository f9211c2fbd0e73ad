package workbench

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// startTimeout is how long a debugger has to come up, also for a caller that waits for no stop.
const startTimeout = 30 * time.Second

// StartDebugging starts a configuration: a name from launch.json, or one as a map. It waits for a stop or the end.
func (w *Window) StartDebugging(ctx context.Context, config any, wait time.Duration) (DebugState, error) {
	deadline := time.Now().Add(wait)
	config, err := w.checked(ctx, config)
	if err != nil {
		return DebugState{}, err
	}
	if err := w.follow(ctx, "debug"); err != nil {
		return DebugState{}, err
	}
	since, err := w.launch(ctx, object{"config": config}, max(wait, startTimeout))
	if err != nil {
		return DebugState{}, err
	}
	now, err := w.sessions(ctx)
	if err != nil {
		return DebugState{}, err
	}
	roots := filter(now.Sessions, func(s session) bool { return s.isRoot() && s.Started > since })
	return w.awaitStop(ctx, deadline, since, func(s session) bool {
		// Some debuggers hand over to a session of another type.
		return slices.ContainsFunc(roots, func(root session) bool { return root.ID == s.Root }) || (len(roots) == 0 && s.Started > since)
	})
}

// checked completes a configuration, and finds the mistakes for which VS Code would show the user a dialog.
func (w *Window) checked(ctx context.Context, config any) (any, error) {
	known, err := ask[struct{ Names, Types []string }](ctx, w.code, "debug/choices", object{"folder": w.editor.WindowFolder})
	if err != nil {
		return nil, err
	}
	if name, named := config.(string); named {
		if !slices.Contains(known.Names, name) {
			return nil, fault.New(fault.NotFound, "launch.json has no configuration %q", text.Excerpt(name, 100)).
				WithHint(`%sIt has: %s. Or give one, such as {"type": "node", "program": "app.js"}.`, text.DidYouMean(name, known.Names), listed(known.Names))
		}
		return name, nil
	}
	given, _ := config.(map[string]any)
	full := object{"name": "Claude", "request": "launch"}
	maps.Copy(full, given)
	if kind, _ := full["type"].(string); !slices.Contains(known.Types, kind) {
		return nil, fault.New(fault.InvalidArgument, "no debugger of the type %q is installed", text.Excerpt(kind, 100)).WithHint("The types are: %s.", listed(known.Types))
	}
	if full["request"] != "launch" && full["request"] != "attach" {
		return nil, fault.New(fault.InvalidArgument, "config.request must be launch or attach").WithHint("Leave it out to launch.")
	}
	if program, ok := full["program"].(string); ok && program != "" && program[0] != '$' {
		if path, err := w.existing(program, false); err == nil && full["cwd"] == nil {
			full["program"] = path
		}
	}
	return full, nil
}

// launch returns the time before the sessions that it started.
func (w *Window) launch(ctx context.Context, params object, timeout time.Duration) (since int, err error) {
	params["folder"], params["waitMs"] = w.editor.WindowFolder, timeout.Milliseconds()
	started, err := ask[struct {
		Since         int
		State, Reason string
	}](ctx, w.code, "debug/start", params)
	switch {
	case err != nil:
	case started.State == "refused":
		reason := cmp.Or(text.ForModel(text.Excerpt(started.Reason, 1000)), "VS Code gave no reason")
		err = fault.New(fault.Failed, "the debugger did not start: %s", reason).WithHint("Check the configuration. The window may show the user a dialog about it.")
	case started.State == "pending":
		err = fault.New(fault.Timeout, "the debugger has not started after %s", text.Duration(timeout)).
			WithHint("A preLaunchTask may be running, or the window asking the user something. debug_state shows whether it starts later.")
	}
	return started.Since, err
}
