package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// shell is what every command runs on: the streams, the common flags, and the App once it is needed.
type shell struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string

	json    bool
	session string
	// parsed is set once the command line has been understood.
	parsed bool
	// progress, if set, shows what a call is waiting for.
	progress func(message string)
	app      *app.App
	// stoppedBy is the signal that has interrupted the command, if any.
	stoppedBy atomic.Int32
}

// open returns the App of a one-shot command, or the one that is open.
func (s *shell) open() (*app.App, error) { return s.openAs(app.Options{Role: app.Command}) }

func (s *shell) openAs(options app.Options) (*app.App, error) {
	if s.app != nil {
		return s.app, nil
	}
	var err error
	if options.Folder == "" {
		if options.Folder, err = os.Getwd(); err != nil {
			return nil, fault.New(fault.Failed, "the current folder is gone: %w", err).WithHint("Change to one that exists.")
		}
	}
	if real, err := filepath.EvalSymlinks(options.Folder); err == nil {
		options.Folder = real
	}
	options.Getenv, options.Session = s.getenv, s.session
	// A hook's stderr is what a wake says to the model.
	if options.Role != app.Hook {
		options.Warn = func(line string) { fmt.Fprintln(s.stderr, "bridge: warning:", text.Line(line)) }
	}
	if s.app, err = app.New(options); err != nil {
		return nil, err
	}
	for _, unknown := range s.app.Settings().Unknown {
		s.app.Warn(unknown.Message + ". " + unknown.Hint)
	}
	return s.app, nil
}

func (s *shell) close() {
	if s.app != nil {
		s.app.Close()
	}
}

// call runs a tool with arguments that marshal to its input. Running a command is approval.
func (s *shell) call(ctx context.Context, name string, arguments any) (*tool.Output, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	encoded, isJSON := arguments.(json.RawMessage)
	if !isJSON {
		if encoded, err = json.Marshal(arguments); err != nil {
			return nil, err
		}
	}
	return a.Runner().Run(ctx, tool.Request{Tool: name, Arguments: encoded, Via: "cli", Progress: s.progress, Approve: tool.Approved})
}

// callAs is call for a tool that runs in this process, with its result's own type.
func callAs[Out tool.Result](ctx context.Context, s *shell, name string, arguments any) (result Out, err error) {
	output, err := s.call(ctx, name, arguments)
	if err != nil {
		return result, err
	}
	return output.Result.(Out), nil
}

// callAndPrint is for a tool whose text suits people too.
func (s *shell) callAndPrint(ctx context.Context, name string, arguments any) error {
	output, err := s.call(ctx, name, arguments)
	if err != nil {
		return err
	}
	if err := s.print(output.Result, output.Text()); err != nil {
		return fault.New(fault.Failed, "the command has succeeded, but its result could not be printed: %w", err).WithHint("Don't repeat it. The result was: %s", output.Text())
	}
	return nil
}
