// Package cli is the command line: it parses, calls a tool, and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// The headings of the help page.
const (
	groupTalk  = "talk"
	groupLook  = "look"
	groupTools = "tools"
	groupSetup = "setup"
)

// Main runs one command line and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer, getenv func(string) string) int {
	s := &shell{streams: streams{stdin: stdin, stdout: stdout, stderr: stderr, getenv: getenv}}
	if path := getenv("BRIDGE_LOG"); path != "" {
		defer startTrace(s, path, args)()
	}
	root := rootCommand(s)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(context.Background())
	if err != nil && !s.parsed {
		// Parsing stopped at the mistake, perhaps before --json.
		s.json = s.json || slices.Contains(args, "--json")
		if !fault.Is(err, fault.Usage) {
			err = usageError(cmd, "%s", inPlainWords(cmd, err))
		}
	}
	code := s.report(err)
	s.close()
	if code != 0 {
		s.dieOfSignal()
	}
	return code
}

func rootCommand(s *shell) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "bridge",
		Short: "Let coding agents, and shells, ask each other and share their editors and browsers",
		Example: `  bridge start --name api
  bridge peers
  bridge ask --to library "What changed in the auth API?"`,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			s.parsed = true
			if cmd.Annotations[annotationInstant] == "" {
				cmd.SetContext(s.interruptible(cmd.Context()))
			}
		},
	}
	addVersionFlag(root)
	root.SetIn(s.stdin)
	root.SetOut(s.stdout)
	root.SetErr(s.stderr)
	root.PersistentFlags().BoolVar(&s.json, "json", false, "print one JSON value")
	root.PersistentFlags().StringVar(&s.session, "session", "", "act as this session (`ID_OR_NAME`; also BRIDGE_SESSION_ID)")
	root.AddGroup(
		&cobra.Group{ID: groupTalk, Title: "Talk:"}, &cobra.Group{ID: groupLook, Title: "Look:"},
		&cobra.Group{ID: groupTools, Title: "Tools:"}, &cobra.Group{ID: groupSetup, Title: "Set up:"},
	)
	_ = root.RegisterFlagCompletionFunc("session", s.completeSession)
	root.SetFlagErrorFunc(flagError)
	for _, command := range []func(*shell) *cobra.Command{
		startCommand, connectCommand, disconnectCommand, askCommand, waitCommand, listenCommand, replyCommand,
		sendCommand, withdrawCommand, watchCommand, trustCommand, spawnCommand, stopCommand,
		peersCommand, topCommand, focusCommand, overlapCommand, statusCommand, logCommand, idCommand,
		editorCommand, jobCommand, callCommand, toolsCommand, mcpCommand, auditCommand, hookCommand, extensionCommand,
		installCommand, uninstallCommand, doctorCommand, configCommand, relayCommand, versionCommand,
	} {
		root.AddCommand(command(s))
	}
	root.SetHelpCommandGroupID(groupSetup)
	root.SetCompletionCommandGroupID(groupSetup)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(bridge completion bash)"
		completion.Args = cobra.ArbitraryArgs
		completion.RunE = func(cmd *cobra.Command, _ []string) error {
			return usageError(cmd, "name a shell: bash, zsh, fish or powershell")
		}
		for _, shell := range completion.Commands() {
			shell.Example = "  bridge completion " + shell.Name()
		}
	}
	return root
}

// annotationInstant marks a command with nothing to undo on a signal, which saves the cost of catching them.
const annotationInstant = "instant"

func flagError(cmd *cobra.Command, err error) error {
	if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown && (strings.Contains(cmd.Use, "TEXT") || strings.Contains(cmd.Use, "PROMPT")) {
		return usageError(cmd, "%s; put -- before a text that starts with a dash", text.Excerpt(err.Error(), 100))
	}
	return err
}

// inPlainWords says what cobra has refused. For a wrong number of arguments, it names the one that is missing or too many.
func inPlainWords(cmd *cobra.Command, err error) string {
	args := cmd.Flags().Args()
	if miscounted := cmd.ValidateArgs(args); miscounted == nil || miscounted.Error() != err.Error() {
		return text.Printable(err.Error())
	}
	if names := strings.Fields(cmd.Use)[1:]; len(args) < len(names) {
		return names[len(args)] + " is missing"
	}
	return fmt.Sprintf("%q is an argument too many", text.Excerpt(args[len(args)-1], 40))
}

// usageError is a mistake on the command line, which exits 2.
func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fault.New(fault.Usage, format, args...).WithHint("Usage: %s\nSee `%s --help`.", cmd.UseLine(), cmd.CommandPath())
}
