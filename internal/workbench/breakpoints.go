package workbench

import (
	"bytes"
	"context"
	"slices"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// bindTimeout is how long a running debugger has to find the code for a new breakpoint.
const bindTimeout = 2 * time.Second

// Breakpoint is one of the editor's breakpoints in a file. Lines count from 1.
type Breakpoint struct {
	File         string `json:"file"`
	Line         int    `json:"line"`
	Condition    string `json:"condition,omitempty"`
	HitCondition string `json:"hitCondition,omitempty"`
	LogMessage   string `json:"logMessage,omitempty"`
	Enabled      bool   `json:"enabled"`
	// Bound says whether a debugger has found its code, and is nil while none runs.
	Bound *bool `json:"bound,omitempty"`
}

// Breakpoints are the workspace's breakpoints after a change.
type Breakpoints struct {
	Breakpoints []Breakpoint `json:"breakpoints"`
	// Browser says what the change means for the session's browser.
	Browser string `json:"browser,omitempty"`
}

// ChangeBreakpoints makes all changes or none. An added one replaces that on its line, and a removal without a line is for the whole file.
func (w *Window) ChangeBreakpoints(ctx context.Context, add, remove []Breakpoint) (result Breakpoints, err error) {
	present, err := w.breakpoints(ctx, nil)
	if err != nil {
		return result, err
	}
	add, remove = append([]Breakpoint{}, add...), append([]Breakpoint{}, remove...)
	for i := range add {
		if add[i].File, err = w.breakable(add[i]); err != nil {
			return result, err
		}
	}
	for i, gone := range remove {
		if remove[i].File, err = w.space.Resolve(gone.File); err != nil {
			return result, err
		}
		if !slices.ContainsFunc(present, func(b Breakpoint) bool { return b.File == remove[i].File && (gone.Line == 0 || gone.Line == b.Line) }) {
			return result, fault.New(fault.NotFound, "remove[%d]: %s has no such breakpoint", i, text.Excerpt(gone.File, 200)).WithHint("debug_breakpoints without arguments lists them.")
		}
	}
	if err := tell(ctx, w.code, "breakpoints/change", object{"add": add, "remove": remove}); err != nil {
		return result, err
	}
	if endpoint, launched := w.bench.options.Browser(); launched && (len(add) > 0 || len(remove) == 0) {
		result.Browser = w.attachBrowser(ctx, endpoint)
	}
	result.Breakpoints, err = w.breakpoints(ctx, add)
	return result, err
}

// breakable returns the real path of a breakpoint's file, which has its line.
func (w *Window) breakable(b Breakpoint) (string, error) {
	path, err := w.existing(b.File, false)
	if err != nil {
		return "", err
	}
	data, err := statedir.ReadFile(path, sourceLimit)
	if err != nil {
		return "", fault.New(fault.InvalidArgument, "%s is no source file: %w", text.Excerpt(b.File, 200), err).WithHint("Give a file and one of its lines.")
	}
	if lines := bytes.Count(bytes.TrimSuffix(data, []byte("\n")), []byte("\n")) + 1; b.Line > lines {
		return "", fault.New(fault.InvalidRange, "%s has %s on disk", text.Excerpt(b.File, 200), text.Count(lines, "line")).WithHint("Lines count from 1.")
	}
	return path, nil
}

// breakpoints lists those in the workspace, once the awaited ones are bound.
func (w *Window) breakpoints(ctx context.Context, awaited []Breakpoint) ([]Breakpoint, error) {
	all, err := ask[[]Breakpoint](ctx, w.code, "breakpoints/list", object{"awaited": awaited, "waitMs": bindTimeout.Milliseconds()})
	return filter(all, func(b Breakpoint) bool { return b.File != "" && w.space.Allows(b.File) }), err
}
