package claudecode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// NotFound is the code for a client that is not installed.
const NotFound fault.Code = "claude-not-found"

// queryLimit is generous, since a client that was just updated starts from a cold disk.
const queryLimit = 15 * time.Second

// Program is the client's executable, and the environment to run it in.
type Program struct {
	Path string
	Env  Environ
}

// Find returns the program that BRIDGE_CLAUDE names, or else the claude on PATH.
func Find(env Environ) (Program, error) {
	const hint = "Install Claude Code, or set BRIDGE_CLAUDE to the path of its program."
	named := env.Get("BRIDGE_CLAUDE")
	path, err := exec.LookPath(cmp.Or(named, "claude"))
	switch {
	case err != nil && named != "":
		return Program{}, fault.New(NotFound, "BRIDGE_CLAUDE is %q, which is not a program", named).WithHint(hint)
	case err != nil:
		return Program{}, fault.New(NotFound, "there is no claude on PATH").WithHint(hint)
	}
	path, err = filepath.Abs(path)
	return Program{path, env.Detached()}, err
}

// run runs a command that needs no model. It returns stdout even with an error, which quotes the end of the output.
func (p Program) run(ctx context.Context, limit time.Duration, args ...string) ([]byte, error) {
	// In a project's folder the client would read and change that project's settings, which can run a program.
	return p.runIn(ctx, "/", limit, args...)
}

func (p Program) runIn(ctx context.Context, folder string, limit time.Duration, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr firstBytes
	cmd := exec.CommandContext(ctx, p.Path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = folder, p.Env, &stdout, &stderr
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); err != nil {
		said := text.Tail(strings.TrimSpace(p.Env.Redactor().Replace(string(stdout)+string(stderr))), 1000)
		return stdout, fault.New(fault.Failed, "%s %s failed (%w): %s", p.Path, strings.Join(args, " "), err, said).
			WithHint("Run that command yourself to see more. An old Claude Code may need `claude update`.")
	}
	return stdout, nil
}

// firstBytes keeps the start of a stream. Failing after that closes the pipe, and ends a program that prints for ever.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	if len(*b)+len(p) > 1<<20 {
		return 0, errors.New("too much output")
	}
	*b = append(*b, p...)
	return len(p), nil
}

func (p Program) list(ctx context.Context, value any, args ...string) error {
	out, err := p.run(ctx, queryLimit, append(args, "--json")...)
	if err != nil {
		return err
	}
	return json.Unmarshal(out, value)
}

// Version is the client's, such as 2.1.358.
func (p Program) Version(ctx context.Context) (string, error) {
	out, err := p.run(ctx, queryLimit, "--version")
	version, _, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	return text.Excerpt(version, 60), err
}

// Flags tells for each of JobFlags whether the client has it.
func (p Program) Flags(ctx context.Context) map[string]bool {
	help, _ := p.run(ctx, queryLimit, "--help")
	words := strings.FieldsFunc(string(help), func(c rune) bool { return c != '-' && (c < 'a' || c > 'z') })
	flags := map[string]bool{}
	for _, flag := range JobFlags() {
		flags[flag] = slices.Contains(words, flag)
	}
	// The help leaves this one out. A client that knows it complains that its value is missing.
	if hidden := "--max-turns"; !flags[hidden] {
		_, err := p.run(ctx, queryLimit, "--help", hidden)
		flags[hidden] = err != nil && strings.Contains(err.Error(), "argument missing")
	}
	return flags
}

// Auth says which credential the client would use. Only a request shows whether the API accepts it.
type Auth struct {
	LoggedIn bool   `json:"logged_in"`
	Method   string `json:"method"`
	Provider string `json:"provider,omitempty"`
	// Source names where the credential comes from, and is never its value.
	Source string `json:"source,omitempty"`
}

// Auth asks `claude auth status`.
func (p Program) Auth(ctx context.Context) (Auth, error) {
	var status struct {
		LoggedIn                              bool
		AuthMethod, APIProvider, APIKeySource string
	}
	// The command fails when nobody is signed in, and prints its answer all the same.
	out, _ := p.run(ctx, queryLimit, "auth", "status")
	err := json.Unmarshal(out, &status)
	auth := Auth{LoggedIn: status.LoggedIn, Method: status.AuthMethod, Provider: status.APIProvider}
	if auth.LoggedIn {
		auth.Source = cmp.Or(status.APIKeySource, p.Env.KeylessSource())
	}
	return auth, err
}

// OpenConversations asks `claude agents` for the conversation of each running client.
func (p Program) OpenConversations(ctx context.Context) (ids []string, err error) {
	var live []struct{ SessionID string }
	err = p.list(ctx, &live, "agents")
	for _, client := range live {
		ids = append(ids, client.SessionID)
	}
	return ids, err
}

// HasOpen reports whether a running client has the conversation.
// The client itself would let a second process append to that conversation's transcript.
func (p Program) HasOpen(ctx context.Context, conversation string) (bool, error) {
	open, err := p.OpenConversations(ctx)
	return slices.ContainsFunc(open, func(id string) bool { return strings.EqualFold(id, conversation) }), err
}
