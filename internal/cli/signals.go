package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// interruptible ends ctx at the first signal to stop, so that a command can put
// back what it has claimed. A second one ends the process.
func (s *shell) interruptible(ctx context.Context) context.Context {
	// With a handler, a closed stdout fails the write instead of ending the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	for _, stop := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		// Under nohup, a listener must outlive its terminal.
		if stop != syscall.SIGHUP || !signal.Ignored(stop) {
			signal.Notify(signals, stop)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		s.stoppedBy.Store(int32((<-signals).(syscall.Signal)))
		signal.Stop(signals)
		cancel()
	}()
	return ctx
}

// dieOfSignal ends an interrupted command by its signal, which is how a shell knows to leave a loop.
func (s *shell) dieOfSignal() {
	if stop := syscall.Signal(s.stoppedBy.Load()); stop != 0 && syscall.Kill(os.Getpid(), stop) == nil {
		time.Sleep(100 * time.Millisecond) // Another thread may get it.
	}
}
