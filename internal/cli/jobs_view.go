package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/jobs"
	"session-bridge/internal/text"
)

func jobTone(state jobs.State) tone {
	switch state {
	case jobs.Succeeded:
		return good
	case jobs.Running:
		return accent
	case jobs.Queued, jobs.Cancelled:
		return caution
	}
	return bad
}

func jobKind(job jobs.Job) string {
	if job.ForkOf != "" {
		return "fork of " + job.ForkOf
	}
	return string(job.Access)
}

func jobTime(job jobs.Job) string {
	if job.StartedAt.IsZero() {
		return ""
	}
	return text.Duration(max(job.Elapsed().Round(time.Second), time.Second))
}

func jobCost(job jobs.Job) string {
	switch {
	case job.CostUSD == 0:
		return ""
	case job.CostUSD < 0.01:
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", job.CostUSD)
}

// jobHeadline is a job on one line, with whatever is known by now.
func jobHeadline(job jobs.Job) string {
	parts := []string{job.ID + " " + string(job.State), jobTime(job)}
	if job.Turns > 0 {
		parts = append(parts, text.Count(job.Turns, "turn"))
	}
	return joinPresent(append(parts, jobCost(job))...)
}

func joinPresent(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func (c screen) jobTable(all []jobs.Job) string {
	if len(all) == 0 {
		return "No jobs. `bridge job run PROMPT` starts one."
	}
	var rows [][]cell
	for _, job := range all {
		rows = append(rows, []cell{
			{job.ID, strong}, {string(job.State), jobTone(job.State)}, {jobKind(job), plain}, {job.CreatedAt.Local().Format("Jan 2 15:04"), faint},
			{jobTime(job), faint}, {jobCost(job), plain}, {job.Workspace, faint}, {job.Summary, plain},
		})
	}
	return c.table([]column{
		{title: "JOB"}, {title: "STATE"}, {title: "ACCESS", least: 7, drop: 1}, {title: "CREATED", drop: 5},
		{title: "TIME", drop: 4}, {title: "COST", drop: 2}, {title: "WORKSPACE", least: 14, drop: 3, keepEnd: true}, {title: "PROMPT", least: 24},
	}, rows)
}

func (f *factSheet) addCaveats(job jobs.Job) {
	f.add("denied", caution, job.DeniedTools...)
	f.add("warning", caution, job.Warnings...)
}

func (c screen) jobStatus(status jobs.Status) string {
	job, sheet := status.Job, factSheet{screen: c, width: 11}
	fmt.Fprintln(&sheet, c.paint(jobTone(job.State), text.Line(jobHeadline(job))))
	sheet.add("prompt", plain, job.Summary)
	sheet.add("workspace", plain, job.Workspace)
	sheet.add("terms", plain, joinPresent(jobKind(job), job.Model, job.Effort,
		"at most "+text.Count(job.MaxTurns, "turn")+" and "+text.Duration(time.Duration(job.TimeoutSeconds)*time.Second)))
	sheet.add("continues", plain, job.Continues)
	sheet.add("session", plain, job.ClaudeSessionID)
	sheet.add("model", plain, job.ModelUsed)
	sheet.add("credential", plain, job.AuthSource)
	sheet.add("progress", plain, status.Progress...)
	sheet.addCaveats(job)
	if job.Error != nil {
		sheet.add("error", bad, string(job.Error.Code)+": "+job.Error.Message)
		sheet.add("", plain, job.Error.Hint)
	}
	return sheet.String()
}

// jobFooter follows a job's result.
func (c screen) jobFooter(job jobs.Job) string {
	sheet := factSheet{screen: c, width: 11}
	sheet.addCaveats(job)
	fmt.Fprintln(&sheet, c.paint(jobTone(job.State), text.Line(jobHeadline(job))))
	return sheet.String()
}

func (c screen) jobHealth(health jobs.Health) string {
	sheet := factSheet{screen: c, width: 11}
	sheet.add("client", plain, joinPresent(health.Binary, health.Version))
	sheet.add("credential", plain, health.Auth.Source)
	sheet.add("capacity", plain, fmt.Sprintf("%d of %d running, %d queued", health.Capacity.Running, health.Capacity.MaxRunning, health.Capacity.Queued))
	for _, warning := range health.Warnings {
		sheet.add("warning", caution, warning.Message, warning.Hint)
	}
	for _, problem := range health.Problems {
		sheet.add("problem", bad, problem.Message)
	}
	if health.Ready {
		fmt.Fprintln(&sheet, c.paint(good, "Ready.")+" Only a job shows whether the API accepts the credential.")
	}
	return sheet.String()
}
