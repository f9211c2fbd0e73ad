package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/hooks"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
	"session-bridge/internal/trace"
)

func hookCommand(s *shell) *cobra.Command {
	var wait bool
	var name string
	var follows int
	cmd := &cobra.Command{
		Use:         "hook",
		Hidden:      true,
		Short:       "Answer an agent's hook event on stdin",
		Example:     "  bridge hook < event.json",
		Annotations: map[string]string{annotationInstant: "yes"},
		// Exit 2 would block the user's work, so no argument is a mistake.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if follows > 0 {
				return s.follow(cmd.Context(), name, follows)
			}
			woke, err := s.answerHook(cmd.Context(), name, wait)
			if woke {
				return exitStatus(agent.ExitWake)
			} else if err != nil {
				s.explain(fault.From(err))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "block until mail should wake the model, then exit 2 with it on stderr")
	cmd.Flags().StringVar(&name, "agent", claudecode.Name, "the `AGENT` whose event it is")
	cmd.Flags().IntVar(&follows, "follow", 0, "read no event, and follow the agent's process with this `PID` until it ends")
	return cmd
}

func (s *shell) follow(ctx context.Context, agentName string, pid int) error {
	followed, err := agentNamed(agentName)
	if err != nil {
		return err
	}
	a, err := s.openAs(app.Options{Role: app.Hook, HookOf: followed, Event: &agent.Event{}, Follows: pid})
	if err != nil {
		return err
	}
	return hooks.Follow(s.interruptible(ctx), a)
}

func agentNamed(name string) (agent.Agent, error) {
	if found := agent.Named(strings.ToLower(name)); found != nil {
		return found, nil
	}
	var names []string
	for _, known := range agent.All() {
		names = append(names, known.Name())
	}
	return nil, fault.New(fault.Usage, "there is no agent %q", name).WithHint("%sThe agents are %s.", text.DidYouMean(name, names), strings.Join(names, ", "))
}

func (s *shell) answerHook(ctx context.Context, agentName string, wait bool) (woke bool, err error) {
	// A crash would exit 2 as well.
	defer func() {
		if crash := recover(); crash != nil {
			trace.Panic(crash)
			err = fmt.Errorf("the hook crashed: %v", crash)
		}
	}()
	data, err := io.ReadAll(io.LimitReader(s.stdin, tool.MaxRequest+1))
	if err != nil {
		return false, err
	} else if len(data) > tool.MaxRequest {
		return false, fault.New(fault.TooLarge, "the hook's event is larger than %d MiB, and was skipped", tool.MaxRequest>>20)
	}
	hookOf, err := agentNamed(agentName)
	if err != nil {
		return false, err
	}
	event, err := hookOf.ParseEvent(data, s.getenv)
	if err != nil {
		return false, err
	}
	a, err := s.openAs(app.Options{Role: app.Hook, Folder: cmp.Or(event.Project, event.Folder), HookOf: hookOf, Event: event})
	if err != nil {
		return false, err
	}
	if wait {
		return hooks.Wait(s.interruptible(ctx), a, event, s.stdout, s.stderr)
	}
	return false, hooks.Handle(ctx, a, event, s.stdout)
}
