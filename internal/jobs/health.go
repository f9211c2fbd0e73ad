package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"session-bridge/internal/fault"
)

// Health says whether jobs can run.
type Health struct {
	Ready   bool   `json:"ready"`
	Binary  string `json:"binary"`
	Version string `json:"version"`
	// Flags tells for each flag that jobs use whether the client has it.
	Flags        map[string]bool `json:"flags"`
	Auth         Auth            `json:"auth"`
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

// Auth says which credential Claude Code would use. Only a job shows whether the API accepts it.
type Auth struct {
	LoggedIn bool   `json:"logged_in"`
	Method   string `json:"method"`
	Provider string `json:"provider,omitempty"`
	// Source names where the credential comes from, and is never its value.
	Source string `json:"source,omitempty"`
}

// Capacity counts the machine's unfinished jobs, without consultations.
type Capacity struct {
	MaxRunning int `json:"max_running"`
	Running    int `json:"running"`
	Queued     int `json:"queued"`
	// Active lists their ids, oldest first.
	Active []string `json:"active_jobs"`
}

// cloudFlag is the one flag that only some jobs need.
const cloudFlag = "--cloud"

func usedFlags() []string {
	return []string{
		"--print", "--output-format", "--verbose", "--permission-mode", "--tools", "--model", "--effort", "--max-turns",
		"--resume", "--fork-session", "--no-session-persistence", "--strict-mcp-config", "--no-chrome",
		"--disable-slash-commands", "--settings", "--setting-sources", "--add-dir", "--append-system-prompt", cloudFlag,
	}
}

// Health examines the client without running a model.
func (s *Service) Health(ctx context.Context) Health {
	h := Health{Flags: map[string]bool{}, ModelAliases: ModelAliases(), Efforts: Efforts(), Capacity: s.capacity()}
	var err error
	if h.Binary, err = s.Program(); err != nil {
		missing := fault.From(err)
		h.Problems = []Finding{{missing.Message, missing.Hint}}
		return h
	}

	var version probed
	var authErr error
	var withoutKey Auth
	var probes sync.WaitGroup
	probes.Go(func() { version = probe(ctx, h.Binary, s.env, "--version") })
	probes.Go(func() { h.Flags = probeFlags(ctx, h.Binary, s.env) })
	probes.Go(func() { h.Auth, authErr = probeAuth(ctx, h.Binary, s.env) })
	if s.env.get("ANTHROPIC_API_KEY") != "" {
		probes.Go(func() { withoutKey, _ = probeAuth(ctx, h.Binary, s.env.without("ANTHROPIC_API_KEY")) })
	}
	probes.Wait()

	if version.err != nil {
		said := s.env.redactor().line(version.err.Error()+" "+version.stderr, 300)
		h.Problems = []Finding{{h.Binary + " --version failed: " + said, "Reinstall Claude Code."}}
		return h
	}
	h.Version, _, _ = strings.Cut(oneLine(version.stdout, 60), " ")
	h.judgeFlags()
	h.judgeAuth(authErr, withoutKey)
	h.Ready = len(h.Problems) == 0
	return h
}

func (h *Health) judgeFlags() {
	const updateHint = "Run `claude update`."
	missing := slices.DeleteFunc(usedFlags(), func(flag string) bool { return h.Flags[flag] || flag == cloudFlag })
	if len(missing) > 0 {
		h.Problems = append(h.Problems, Finding{"this Claude Code lacks " + strings.Join(missing, ", "), updateHint})
	}
	if !h.Flags[cloudFlag] {
		h.Warnings = append(h.Warnings, Finding{"this Claude Code lacks " + cloudFlag + ", which cloud_attach needs", updateHint})
	}
}

func (h *Health) judgeAuth(err error, withoutKey Auth) {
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

func probeFlags(ctx context.Context, claude string, env environ) map[string]bool {
	words := strings.FieldsFunc(probe(ctx, claude, env, "--help").stdout, func(c rune) bool { return c != '-' && (c < 'a' || c > 'z') })
	flags := map[string]bool{}
	for _, flag := range usedFlags() {
		flags[flag] = slices.Contains(words, flag)
	}
	// The help leaves this one out. A client that knows it complains that its value is missing.
	if hidden := "--max-turns"; !flags[hidden] {
		flags[hidden] = strings.Contains(probe(ctx, claude, env, "--help", hidden).stderr, "argument missing")
	}
	return flags
}

func probeAuth(ctx context.Context, claude string, env environ) (Auth, error) {
	var status struct {
		LoggedIn                              bool
		AuthMethod, APIProvider, APIKeySource string
	}
	// The command fails when nobody is signed in, and prints its answer all the same.
	if err := json.Unmarshal([]byte(probe(ctx, claude, env, "auth", "status").stdout), &status); err != nil {
		return Auth{}, err
	}
	auth := Auth{LoggedIn: status.LoggedIn, Method: status.AuthMethod, Provider: status.APIProvider}
	if auth.LoggedIn {
		auth.Source = cmp.Or(status.APIKeySource, env.keylessSource())
	}
	return auth, nil
}
