package cli

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
	"session-bridge/internal/workspace"
)

// shell gives a command its streams, the common flags, and the App once it is needed. It knows no command.
type shell struct {
	streams
	session string
	// parsed is set once the command line has been understood.
	parsed bool
	app    *app.App
	// stoppedBy is the signal that has interrupted the command, if any.
	stoppedBy atomic.Int32
}

// open returns the App of a one-shot command, or the one that is open.
func (s *shell) open() (*app.App, error) { return s.openAs(app.Options{Role: app.Command}) }

// withApp makes a command's RunE of a function that needs the App.
func (s *shell) withApp(run func(*cobra.Command, *app.App, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a, err := s.open()
		if err != nil {
			return err
		}
		return run(cmd, a, args)
	}
}

// openFor is open for a command that does the named tool's work itself. It fails if the settings deny that tool.
func (s *shell) openFor(ctx context.Context, name string) (*app.App, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	return a, a.Runner().Permit(ctx, name)
}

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
	options.Folder = workspace.Real(options.Folder)
	options.Getenv, options.Session = s.getenv, s.session
	options.OnTerminal = options.Role == app.Command && s.screen(s.stdin).terminal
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

// call runs a tool with arguments that marshal to its input.
func (s *shell) call(ctx context.Context, name string, arguments any) (*tool.Output, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	return a.Runner().RunCommand(ctx, name, arguments, s.progress)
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
