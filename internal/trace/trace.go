// Package trace writes the log that BRIDGE_LOG asks for: one JSON object a line, from any number of processes.
//
// Callers pass ids, states and reasons. They never pass what a user, a model or a peer wrote, and errors and panics are
// reduced here to what can't hold such text. While the trace is off, a call costs one atomic load.
package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"

	"session-bridge/internal/fault"
)

var logger atomic.Pointer[slog.Logger]

// MaxSize is the size of the file at which the trace ends.
const MaxSize = 256 << 20

// boundedFile drops what is written once the file has MaxSize, whichever processes have filled it.
type boundedFile struct{ file *os.File }

func (b boundedFile) Write(line []byte) (int, error) {
	if info, err := b.file.Stat(); err == nil && info.Size() >= MaxSize {
		return len(line), nil
	}
	return b.file.Write(line)
}

// Start turns the trace on until stop is called. Every line names this process and its command.
func Start(path, command string) (stop func(), err error) {
	// Each line is one write to a file in append mode, so lines of different processes never mix.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	logger.Store(slog.New(slog.NewJSONHandler(boundedFile{file}, nil)).With("pid", os.Getpid(), "command", command))
	return func() {
		logger.Store(nil)
		_ = file.Close()
	}, nil
}

// On reports whether the trace is on, for a caller whose attributes take work to make.
func On() bool { return logger.Load() != nil }

// Log records an event with its attributes, given as keys and values in turn.
func Log(event string, attributes ...any) {
	if l := logger.Load(); l != nil {
		l.Info(event, attributes...)
	}
}

// Dropped records an error that no caller will hear of. It does nothing for nil.
func Dropped(doing string, err error, attributes ...any) {
	l := logger.Load()
	if l == nil || err == nil {
		return
	}
	attributes = append(attributes, "doing", doing, "code", fault.From(err).Code)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		attributes = append(attributes, "path", failed.Path)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		attributes = append(attributes, "cause", errno.Error())
	}
	l.Warn("error dropped", attributes...)
}

// Panic records a recovered panic with its stack. Call it from the deferred function that recovered.
func Panic(value any) {
	l := logger.Load()
	if l == nil {
		return
	}
	cause := fmt.Sprintf("a value of type %T", value)
	if failure, ok := value.(runtime.Error); ok {
		cause = failure.Error()
	}
	l.Error("panic", "cause", cause, "stack", string(debug.Stack()))
}
