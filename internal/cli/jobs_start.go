package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"session-bridge/internal/fault"
	"session-bridge/internal/jobs"
	"session-bridge/internal/text"
	"session-bridge/internal/tools/claude"
)

const jobWaitHelp = "\nThe result goes to stdout and progress to stderr. Ctrl-C cancels the job; closing the terminal leaves it running."

func jobRunCommand(s *shell) *cobra.Command {
	var in claude.TaskInput
	var write bool
	var start jobStart
	cmd := &cobra.Command{
		Use:   "run PROMPT|-",
		Short: "Start a job, and print its result",
		Long:  "Start a job, which can only read and search unless --write is given." + jobWaitHelp,
		Example: `  bridge job run "Where are passwords hashed?"
  git diff | bridge job run --model sonnet -
  bridge job run --write --resume "$claude_session_id" "Make the change you proposed"`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch given := cmd.Flags().Changed; {
			case given("resume") && given("cloud"):
				return usageError(cmd, "--resume and --cloud exclude each other")
			case given("resume"):
				in.Session.Mode = string(jobs.Resume)
			case given("cloud"):
				in.Session.Mode = string(jobs.CloudAttach)
			}
			if in.MaxTurns < 1 || in.MaxTurns > jobs.MostTurns {
				return usageError(cmd, "--max-turns takes 1 to %d", jobs.MostTurns)
			}
			if in.Effort != "" && !slices.Contains(jobs.Efforts(), in.Effort) {
				return usageError(cmd, "--effort takes one of %s", strings.Join(jobs.Efforts(), ", "))
			}
			if write {
				in.Access = string(jobs.Write)
			}
			if in.Workspace, err = filepath.Abs(in.Workspace); err != nil {
				return err
			}
			if in.Prompt, in.Execution, err = readJobStart(s, cmd, start, args); err != nil {
				return err
			}
			return startJob(cmd.Context(), s, "claude_task", in, start.detach)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&in.Workspace, "workspace", "C", ".", "the `FOLDER` to work in")
	flags.BoolVar(&write, "write", false, "let it edit files; needs a git worktree")
	flags.StringVar(&in.Model, "model", "", "the `MODEL` to use: "+strings.Join(jobs.ModelAliases(), ", ")+", or a full ID")
	flags.StringVar(&in.Effort, "effort", "", "the `LEVEL` of effort: "+strings.Join(jobs.Efforts(), ", "))
	flags.IntVar(&in.MaxTurns, "max-turns", jobs.DefaultMaxTurns, "stop after `N` turns")
	flags.StringVar(&in.Session.SessionID, "resume", "", "go on in the Claude Code conversation with this `UUID`")
	flags.StringVar(&in.Session.Target, "cloud", "", "send the prompt to the cloud session with this `ID_OR_URL`")
	start.addFlags(cmd)
	_ = cmd.MarkFlagDirname("workspace")
	_ = cmd.RegisterFlagCompletionFunc("model", cobra.FixedCompletions(jobs.ModelAliases(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("effort", cobra.FixedCompletions(jobs.Efforts(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func jobContinueCommand(s *shell) *cobra.Command {
	var start jobStart
	cmd := &cobra.Command{
		Use:               "continue JOB PROMPT|-",
		Short:             "Follow up a finished job, on the same terms",
		Long:              "Start a job in a finished job's conversation, with its workspace, access, model, effort and turn limit." + jobWaitHelp,
		Example:           `  bridge job continue job-k3v7q2ma "And where are they compared?"`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: s.completeJob,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			in := claude.ContinueInput{JobID: args[0]}
			if in.Prompt, in.Execution, err = readJobStart(s, cmd, start, args[1:]); err != nil {
				return err
			}
			return startJob(cmd.Context(), s, "claude_job_continue", in, start.detach)
		},
	}
	start.addFlags(cmd)
	return cmd
}

// jobStart holds the flags that run and continue share.
type jobStart struct {
	timeout string
	detach  bool
}

func (o *jobStart) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.timeout, "timeout", text.Duration(jobs.DefaultTimeout), "stop the job after this `DURATION`")
	cmd.Flags().BoolVarP(&o.detach, "detach", "d", false, "print the job's id and return at once")
}

// readJobStart returns the prompt that the words give, and an Execution that returns at once.
func readJobStart(s *shell, cmd *cobra.Command, o jobStart, words []string) (prompt string, how claude.Execution, err error) {
	timeout, err := text.ParseDuration(o.timeout)
	if err != nil || timeout < jobs.ShortestTimeout || timeout > jobs.LongestTimeout {
		return "", how, usageError(cmd, "--timeout takes %s to %s", text.Duration(jobs.ShortestTimeout), text.Duration(jobs.LongestTimeout))
	}
	if prompt = strings.Join(words, " "); prompt == "-" {
		// Anything longer than this has too many characters, so endless input is not read.
		data, err := s.readStdin(cmd.Context(), utf8.UTFMax*(jobs.MaxPromptChars+2))
		if err != nil {
			return "", how, err
		}
		prompt = string(text.FromFile(data))
	}
	return prompt, claude.Execution{Mode: "async", TimeoutSeconds: int(timeout.Seconds())}, jobs.CheckPrompt(prompt)
}

func startJob(ctx context.Context, s *shell, tool string, input any, detach bool) error {
	started, err := callAs[claude.Report](ctx, s, tool, input)
	if err != nil {
		return err
	}
	id := started.Job.ID
	if detach {
		return s.print(started, id)
	}
	if !s.json {
		fmt.Fprintln(s.stderr, s.screen(s.stderr).paint(faint, text.Line(id+": "+string(started.Job.Access)+" in "+started.Job.Workspace)))
	}
	_, err = followJob(ctx, s, id)
	if err != nil && syscall.Signal(s.stoppedBy.Load()) == syscall.SIGINT {
		ctx = context.WithoutCancel(ctx)
		if _, err = s.call(ctx, "claude_job_cancel", claude.JobInput{JobID: id}); fault.Is(err, jobs.JobFinished) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return printJobResult(ctx, s, id)
}
