package jobs

import (
	"cmp"
	"fmt"
	"time"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/proc"
	"session-bridge/internal/text"
)

const (
	signInHint = "Run `claude auth login`, or set ANTHROPIC_API_KEY."
	healthHint = "claude_health, or `bridge job health`, checks the client and its sign-in."
)

// outcome is how a job ends. An error without a hint gets the job's own nextStep.
type outcome struct {
	state State
	err   *fault.Error
}

func (j *Job) finish(end outcome) {
	j.State, j.Error, j.Retry, j.FinishedAt = end.state, end.err, nil, now()
	if j.Error != nil && j.Error.Hint == "" {
		j.Error.Hint = j.nextStep()
	}
}

// nextStep says what can be done with a job that was cut short.
func (j Job) nextStep() string {
	const goOn = "Continue the job to go on from where it stopped."
	switch {
	case j.ForkOf != "":
		return "Consult the peer again."
	case j.ClaudeSessionID == "":
		return "Start it again if it is still wanted."
	case j.Access == Write:
		return "Edits that it had made stay. " + goOn
	}
	return goOn
}

// Error lets an outcome be the cause of a cancelled context.
func (o outcome) Error() string { return string(o.state) }

func cancelled() outcome {
	return outcome{Cancelled, fault.New(WasCancelled, "the job was cancelled")}
}

func timedOut(limit time.Duration) outcome {
	return outcome{TimedOut, fault.New(TookTooLong, "the job did not finish in %s", text.Duration(limit))}
}

func outputLimited() outcome {
	return outcome{OutputLimited, fault.New(TooMuchOutput, "the job printed more than %d MiB", MaxOutput>>20)}
}

func runnerLost(why string) outcome {
	return outcome{Orphaned, fault.New(RunnerLost, "%s", why)}
}

func runnerFailed(doing string, err error) outcome {
	return outcome{Failed, fault.New(RunnerFailed, "could not %s: %v", doing, err).WithHint("Put that right, then start the job again.")}
}

func cloudFailure(said string) *fault.Error {
	return fault.New(CloudFailed, "%s", cmp.Or(said, "the cloud session did not take the prompt")).
		WithHint("Check the target, and that Claude Code is signed in to claude.ai.")
}

// withoutResult explains a client that ended without giving a result.
func withoutResult(status proc.Exit, said string) outcome {
	if said != "" {
		said = ": " + said
	}
	code := ClaudeFailed
	if status.Success() {
		code = NoResult
	}
	return outcome{Failed, fault.New(code, "Claude Code %s without a result%s", describeExit(status), said).WithHint(healthHint)}
}

func describeExit(status proc.Exit) string {
	if status.Signaled() {
		return fmt.Sprintf("was ended by signal %d", status.Signal())
	}
	return fmt.Sprintf("exited with code %d", status.ExitStatus())
}

// explainFailure gives a job's code and hint to a failure that the client has described in the words said.
func explainFailure(failure claudecode.Failure, status int, said string, job Job) *fault.Error {
	switch failure {
	case claudecode.TurnLimitReached:
		return fault.New(MaxTurnsReached, "the job used its %s before it was done", text.Count(job.MaxTurns, "turn"))
	case claudecode.ConversationNotFound:
		return fault.New(SessionNotFound, "%s", said).
			WithHint("Check the id. A conversation is saved with its first prompt, under the CLAUDE_CONFIG_DIR of its client.")
	case claudecode.CredentialRefused:
		return fault.New(AuthFailed, "the API refused the credential from %s (%d): %s", cmp.Or(job.AuthSource, "Claude Code"), status, said).
			WithHint("Correct or unset it, or run `claude auth login`.")
	case claudecode.RateLimited:
		return fault.New(RateLimited, "%s", said).WithHint("Continue the job later.")
	case claudecode.NotSignedIn:
		return fault.New(AuthFailed, "%s", said).WithHint(signInHint)
	case claudecode.APIFailed:
		return fault.New(APIError, "%s", said).WithHint("Continue the job once the API answers again.")
	}
	return fault.New(ClaudeFailed, "%s", said).WithHint(healthHint)
}
