package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"session-bridge/internal/fault"
	"session-bridge/internal/jobs"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/tools/claude"
)

func jobCommand(s *shell) *cobra.Command {
	job := &cobra.Command{
		Use:     "job",
		GroupID: groupTools,
		Short:   "Hand work to headless Claude Code",
		Long:    "Hand work to headless Claude Code. A job outlives the command that started it.",
		Example: `  bridge job run "Where are passwords hashed?"
  bridge job run --write --detach "Add tests for the parser"
  bridge job list`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			var verbs []string
			for _, verb := range cmd.Commands() {
				if !verb.Hidden {
					verbs = append(verbs, verb.Name())
				}
			}
			return fault.New(fault.Usage, "there is no command `job %s`", text.Excerpt(args[0], 40)).
				WithHint("%sSee `bridge job --help`.", text.DidYouMean(args[0], verbs))
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	job.AddCommand(jobRunCommand(s), jobContinueCommand(s), jobListCommand(s), jobStatusCommand(s),
		jobResultCommand(s), jobCancelCommand(s), jobForgetCommand(s), jobHealthCommand(s), jobRunnerCommand())
	return job
}

func jobListCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List this machine's jobs, oldest first",
		Example: "  bridge job list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := s.openFor(cmd.Context(), "claude_job_status")
			if err != nil {
				return err
			}
			all := a.Jobs().List()
			return s.printStyled(all, func() string { return s.screen(s.stdout).jobTable(all) })
		},
	}
}

func jobStatusCommand(s *shell) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:               "status JOB",
		Short:             "Show a job's state, cost and latest progress",
		Example:           "  bridge job status job-k3v7q2ma --follow",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := callAs[claude.JobStatus](cmd.Context(), s, "claude_job_status", claude.JobInput{JobID: args[0]})
			if err != nil {
				return err
			}
			if follow && s.json {
				return followJobAsJSON(cmd.Context(), s, args[0])
			}
			if follow {
				if report.Status, err = followJob(cmd.Context(), s, args[0]); err != nil {
					return err
				}
				report.Progress = nil // it has just been shown
			}
			return s.printStyled(report, func() string { return s.screen(s.stdout).jobStatus(report.Status) })
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "show progress until the job ends; Ctrl-C leaves it running")
	return cmd
}

func jobResultCommand(s *shell) *cobra.Command {
	var wait bool
	cmd := &cobra.Command{
		Use:               "result JOB",
		Short:             "Print a finished job's whole result",
		Long:              "Print a finished job's whole result.\nIf it did not succeed, print what it had said, and exit 1, or 3 for a timeout.",
		Example:           "  bridge job result job-k3v7q2ma --wait > review.md",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			if wait {
				if _, err := followJob(cmd.Context(), s, args[0]); err != nil {
					return err
				}
			}
			return printJobResult(cmd.Context(), s, args[0])
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the job to end; Ctrl-C leaves it running")
	return cmd
}

func jobCancelCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:               "cancel JOB",
		Short:             "Stop a queued or running job, and all its processes",
		Example:           "  bridge job cancel job-k3v7q2ma",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := callAs[claude.JobStatus](cmd.Context(), s, "claude_job_cancel", claude.JobInput{JobID: args[0]})
			if err != nil {
				return err
			}
			return s.print(report, report.Job.ID+" "+string(report.Job.State))
		},
	}
}

func jobForgetCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:               "forget JOB",
		Short:             "Delete a finished job's record and output",
		Long:              "Delete a finished job's record and output. Claude Code's own transcript stays.",
		Example:           "  bridge job forget job-k3v7q2ma",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			done, err := callAs[claude.Forgotten](cmd.Context(), s, "claude_job_forget", claude.JobInput{JobID: args[0]})
			if err != nil {
				return err
			}
			return s.print(done, done.JobID+" forgotten")
		},
	}
}

func jobHealthCommand(s *shell) *cobra.Command {
	return &cobra.Command{
		Use:     "health",
		Short:   "Check that jobs can run, without running a model",
		Example: "  bridge job health",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			health, err := callAs[claude.Health](cmd.Context(), s, "claude_health", struct{}{})
			if err != nil {
				return err
			}
			if !s.json || health.Ready {
				err = s.printStyled(health, func() string { return s.screen(s.stdout).jobHealth(health.Health) })
			}
			if !health.Ready {
				problem := health.Problems[0]
				return fault.New(fault.Failed, "jobs can't run: %s", problem.Message).WithHint("%s", problem.Hint).With("health", health)
			}
			return err
		},
	}
}

func jobRunnerCommand() *cobra.Command {
	return &cobra.Command{
		Use:         "runner STATE_FOLDER JOB",
		Hidden:      true,
		Short:       "Own a job until it ends; bridge starts this itself",
		Example:     "  bridge job runner ~/.claude/session-bridge job-k3v7q2ma",
		Args:        cobra.ExactArgs(2),
		Annotations: map[string]string{annotationInstant: "yes"},
		RunE: func(_ *cobra.Command, args []string) error {
			return jobs.Run(statedir.Dir(args[0]), args[1], os.Environ())
		},
	}
}

// completeJob offers jobs' ids, newest first.
func (s *shell) completeJob(cmd *cobra.Command, args []string, _ string) (choices []string, _ cobra.ShellCompDirective) {
	if a, err := s.openFor(cmd.Context(), "claude_job_status"); err == nil && len(args) == 0 {
		for _, job := range slices.Backward(a.Jobs().List()) {
			choices = append(choices, job.ID+"\t"+string(job.State)+": "+text.Line(job.Summary))
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
