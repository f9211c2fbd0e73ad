package app

import "context"

// Status is how a check came out.
type Status string

// Only Failed makes `bridge doctor` exit 1. Warning is for what is optional or merely odd.
const (
	Passed  Status = "ok"
	Warning Status = "warn"
	Failed  Status = "fail"
)

// Check is one line of `bridge doctor`. One that did not pass names its Fix.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Doctor runs every area's checks.
func (a *App) Doctor(ctx context.Context) []Check {
	var checks []Check
	for _, area := range a.areas() {
		if area.checks != nil {
			checks = append(checks, area.checks(ctx)...)
		}
	}
	return checks
}
