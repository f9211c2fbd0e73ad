package jobs

import (
	"context"
	"slices"
	"strings"
	"sync"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
)

// Health says whether jobs can run.
type Health struct {
	Ready   bool   `json:"ready"`
	Binary  string `json:"binary"`
	Version string `json:"version"`
	// Flags tells for each flag that jobs use whether the client has it.
	Flags        map[string]bool `json:"flags"`
	Auth         claudecode.Auth `json:"auth"`
	ModelAliases []string        `json:"model_aliases"`
	Efforts      []string        `json:"efforts"`
	Capacity     Capacity        `json:"capacity"`
	// Problems keep jobs from running; warnings do not.
	Problems []Finding `json:"problems,omitempty"`
	Warnings []Finding `json:"warnings,omitempty"`
}

// Finding is something that is wrong, and what to do about it.
type Finding struct {
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// Capacity counts the machine's unfinished jobs, without consultations.
type Capacity struct {
	MaxRunning int `json:"max_running"`
	Running    int `json:"running"`
	Queued     int `json:"queued"`
	// Active lists their ids, oldest first.
	Active []string `json:"active_jobs"`
}

// Health examines the client without running a model.
func (s *Service) Health(ctx context.Context) Health {
	h := Health{Flags: map[string]bool{}, ModelAliases: ModelAliases(), Efforts: Efforts(), Capacity: s.capacity()}
	claude, err := claudecode.Find(s.env)
	if err != nil {
		h.Problems = []Finding{{err.Error(), fault.From(err).Hint}}
		return h
	}
	h.Binary = claude.Path

	var authErr error
	var withoutKey claudecode.Auth
	var probes sync.WaitGroup
	probes.Go(func() { h.Version, err = claude.Version(ctx) })
	probes.Go(func() { h.Flags = claude.Flags(ctx) })
	probes.Go(func() { h.Auth, authErr = claude.Auth(ctx) })
	if s.env.Get("ANTHROPIC_API_KEY") != "" {
		keyless := claudecode.Program{Path: claude.Path, Env: s.env.Without("ANTHROPIC_API_KEY")}
		probes.Go(func() { withoutKey, _ = keyless.Auth(ctx) })
	}
	probes.Wait()

	if err != nil {
		h.Version, h.Problems = "", []Finding{{oneLine(err.Error(), 400), "Reinstall Claude Code."}}
		return h
	}
	h.checkFlags()
	h.checkAuth(authErr, withoutKey)
	h.Ready = len(h.Problems) == 0
	return h
}

func (h *Health) checkFlags() {
	const updateHint, cloudFlag = "Run `claude update`.", claudecode.CloudFlag
	missing := slices.DeleteFunc(claudecode.JobFlags(), func(flag string) bool { return h.Flags[flag] || flag == cloudFlag })
	if len(missing) > 0 {
		h.Problems = append(h.Problems, Finding{"this Claude Code lacks " + strings.Join(missing, ", "), updateHint})
	}
	if !h.Flags[cloudFlag] {
		h.Warnings = append(h.Warnings, Finding{"this Claude Code lacks " + cloudFlag + ", which cloud_attach needs", updateHint})
	}
}

func (h *Health) checkAuth(err error, withoutKey claudecode.Auth) {
	switch {
	case err != nil:
		h.Problems = append(h.Problems, Finding{"`claude auth status` gave no answer that could be read", "Run it to see why."})
	case !h.Auth.LoggedIn:
		h.Problems = append(h.Problems, Finding{"Claude Code is not signed in", signInHint})
	case h.Auth.Source == "ANTHROPIC_API_KEY" && withoutKey.Method == "claude.ai":
		h.Warnings = append(h.Warnings, Finding{
			"jobs are billed to ANTHROPIC_API_KEY, not to your claude.ai subscription", "Unset the variable to use the subscription.",
		})
	}
}

func (s *Service) capacity() Capacity {
	c := Capacity{MaxRunning: s.maxRunning, Active: []string{}}
	for _, job := range s.List() {
		if job.State.Finished() || job.ForkOf != "" {
			continue
		}
		c.Active = append(c.Active, job.ID)
		if job.State == Running {
			c.Running++
		} else {
			c.Queued++
		}
	}
	return c
}
