package workbench

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Sizes of output, in characters with escape sequences.
const (
	outputPage    = 16000
	outputExcerpt = 600
	// outputScan is more than the extension keeps, so that a pattern is tried on all of it.
	outputScan = 1 << 20
)

const listedRuns = 20

// Run is a command or a task in one of the window's terminals, with a part of its output.
type Run struct {
	ID string `json:"id"`
	// Kind is command or task, and By is bridge or user.
	Kind       string    `json:"kind"`
	By         string    `json:"by"`
	Command    string    `json:"command"`
	Cwd        string    `json:"cwd,omitempty"`
	Terminal   string    `json:"terminal,omitempty"`
	StartedAt  time.Time `json:"startedAt"`
	DurationMS int64     `json:"durationMs"`
	Running    bool      `json:"running"`
	Stopped    bool      `json:"stopped,omitempty"`
	// ExitCode is nil while it runs, and if the shell gave none.
	ExitCode *int   `json:"exitCode"`
	Output   string `json:"output"`
	// Captured is all, partial (the start may be missing) or none.
	Captured string `json:"captured"`
	// Output is the part From and To of the Length characters that it has printed. To is the cursor for more.
	From   int    `json:"from"`
	To     int    `json:"cursor"`
	Length int    `json:"length"`
	Note   string `json:"note,omitempty"`
}

// rawRun is a Run as the extension sends it.
type rawRun struct {
	Run
	Text string `json:"text"`
	End  int    `json:"to"`
}

func (r rawRun) clean() Run {
	r.Output, r.To = plain(r.Text), r.End
	return r.Run
}

// Wait says how long a call stays with a run. The zero value does not wait.
type Wait struct {
	Limit time.Duration
	// Until ends the wait when the output matches.
	Until *regexp.Regexp
}

// NewWait compiles until, if it is given. Its ^ and $ match at lines.
func NewWait(limit time.Duration, until string) (Wait, error) {
	if until == "" {
		return Wait{Limit: limit}, nil
	}
	if _, err := regexp.Compile(until); err != nil {
		return Wait{}, fault.New(fault.InvalidArgument, "until: %s", text.Excerpt(err.Error(), 200)).WithHint("Give a regular expression in RE2's syntax. A backslash escapes punctuation.")
	}
	pattern, err := regexp.Compile("(?m)" + until)
	return Wait{Limit: limit, Until: pattern}, err
}

// Outcome is a run when the wait for it is over.
type Outcome struct {
	Run
	// Matched says that the output matched the pattern, and TimedOut that the wait ended for no other reason.
	Matched  bool `json:"matched,omitempty"`
	TimedOut bool `json:"timedOut,omitempty"`
}

// RunCommand types a command into a terminal of its own, in cwd or else the session's folder.
func (w *Window) RunCommand(ctx context.Context, command, cwd string, wait Wait) (Outcome, error) {
	if strings.TrimSpace(command) == "" || strings.ContainsRune(command, 0) {
		return Outcome{}, fault.New(fault.InvalidArgument, "the command is blank, or has a NUL character").WithHint("Give a command line for the user's shell.")
	}
	folder := workspace.Real(w.folder)
	if cwd != "" {
		var err error
		if folder, err = w.existing(cwd, true); err != nil {
			return Outcome{}, err
		}
	}
	return w.start(ctx, "terminal/run", object{"command": command, "cwd": folder}, wait)
}

// start begins a run and waits for it. If the call is cancelled, it stops the run, whose id nobody would learn.
func (w *Window) start(ctx context.Context, method string, params object, wait Wait) (Outcome, error) {
	params["owner"] = w.bench.owner()
	if err := w.follow(ctx, w.bench.owner()); err != nil {
		return Outcome{}, err
	}
	id, err := ask[string](ctx, w.code, method, params)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := w.AwaitRun(ctx, id, nil, wait)
	if errors.Is(ctx.Err(), context.Canceled) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), vscode.StuckAfter)
		defer cancel()
		_, _ = w.StopRun(ctx, id)
	} else if fault.Is(err, fault.EditorBusy) {
		err = fault.From(err).WithHint("It has started as %s: terminal_history reads it, and terminal_stop ends it.", id)
	}
	return outcome, err
}

// AwaitRun waits for a run, and returns its output after a cursor, or with nil the end of it.
func (w *Window) AwaitRun(ctx context.Context, id string, after *int, wait Wait) (outcome Outcome, err error) {
	deadline := time.Now().Add(wait.Limit)
	if wait.Until != nil {
		if outcome.Matched, err = w.scan(ctx, id, after, wait.Until, deadline); err != nil {
			return outcome, err
		}
		deadline = time.Now()
	}
	for {
		raw, err := ask[rawRun](ctx, w.code, "runs/read", object{"id": id, "after": after, "limit": outputPage, "waitMs": nextWait(deadline)})
		if err != nil || !raw.Running || !time.Now().Before(deadline) {
			outcome.Run, outcome.TimedOut = raw.clean(), raw.Running && wait.Limit > 0 && !outcome.Matched
			return outcome, err
		}
	}
}

// nextWait is how many milliseconds the extension may wait in one request. A longer
// one would have the window watched for signs of life, which a flood of output holds up.
func nextWait(deadline time.Time) int64 { return min(max(time.Until(deadline).Milliseconds(), 0), 300) }

// scan follows a run's output until it matches, the run ends or time is up.
func (w *Window) scan(ctx context.Context, id string, after *int, pattern *regexp.Regexp, deadline time.Time) (matched bool, err error) {
	cursor, recent := 0, ""
	if after != nil {
		cursor = *after
	}
	for {
		raw, err := ask[rawRun](ctx, w.code, "runs/read", object{"id": id, "after": cursor, "limit": outputScan, "waitMs": nextWait(deadline), "wakeOnOutput": true})
		if err != nil {
			return false, err
		}
		// A match may straddle two reads.
		cursor, recent = raw.End, text.Tail(recent, outputPage)+raw.Text
		if matched := pattern.MatchString(plain(recent)); matched || !raw.Running || time.Now().After(deadline) {
			return matched, nil
		}
	}
}

// StopRun ends a run that bridge started, by force if Ctrl+C does not.
func (w *Window) StopRun(ctx context.Context, id string) (Outcome, error) {
	if err := tell(ctx, w.code, "runs/stop", object{"id": id}); err != nil {
		return Outcome{}, err
	}
	return w.AwaitRun(ctx, id, nil, Wait{})
}

// History is the window's latest runs, oldest first, each with its last lines.
type History struct {
	Runs []Run `json:"runs"`
	// Older counts the ended runs that were left out.
	Older  int `json:"older"`
	Cursor int `json:"cursor"`
}

// History lists the runs that started after a cursor.
func (w *Window) History(ctx context.Context, after int) (History, error) {
	raw, err := ask[struct {
		Runs          []rawRun
		Older, Cursor int
	}](ctx, w.code, "runs/list", object{"after": after, "limit": listedRuns, "excerpt": outputExcerpt})
	history := History{Runs: []Run{}, Older: raw.Older, Cursor: raw.Cursor}
	for _, run := range raw.Runs {
		history.Runs = append(history.Runs, run.clean())
	}
	return history, err
}
