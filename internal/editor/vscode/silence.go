package vscode

import (
	"context"
	"runtime"
	"time"

	"session-bridge/internal/proc"
)

// StuckAfter is how long a window may give no sign of life, not counting its wait for a processor.
const StuckAfter = 8 * time.Second

func loadPerCore() float64 { return proc.Load() / float64(runtime.NumCPU()) }

// slowness is how many times longer than usual a healthy window may take, on a machine with more work than cores.
func (w *Window) slowness() float64 { return min(max(w.loadPerCore()/2, 1), 3) }

// timeout is StuckAfter by the clock.
func (w *Window) timeout() time.Duration { return time.Duration(float64(StuckAfter) * w.slowness()) }

// Silence asks the window itself for a sign of life, waits up to wait for it,
// and says for how long one has been owed, as StuckAfter counts. It fails if not even the extension answers.
func (w *Window) Silence(ctx context.Context, wait time.Duration) (time.Duration, error) {
	bounded, cancel := context.WithTimeout(ctx, wait+w.timeout())
	defer cancel()
	var answer struct{ SilenceMS float64 }
	err := w.send(bounded, "window/ping", map[string]any{"waitMs": wait.Milliseconds()}, &answer)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		err = w.busy()
	}
	return time.Duration(answer.SilenceMS * float64(time.Millisecond) / w.slowness()), err
}

// Responds is false for a window whose renderer has crashed.
func (w *Window) Responds(ctx context.Context) (bool, error) {
	silence, err := w.Silence(ctx, 0)
	return silence < StuckAfter, err
}
