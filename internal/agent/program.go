package agent

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/fault"
	"session-bridge/internal/proc"
	"session-bridge/internal/text"
)

// commandLimit bounds a command of an agent's, which may copy files.
const commandLimit = 2 * time.Minute

// Program is an agent's command.
type Program struct {
	Path    string
	Environ []string
}

// FindProgram looks on PATH for the program with an agent's name. Without one, the result has only the environment.
func FindProgram(name string, environ []string) (Program, error) {
	program := Program{Environ: environ}
	for _, folder := range filepath.SplitList(program.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(path) {
			program.Path = path
			return program, nil
		}
	}
	return program, fault.New(fault.NotFound, "there is no %s on PATH", name).WithHint("Install that agent, or add its folder to PATH.")
}

// Getenv returns one of the program's variables.
func (p Program) Getenv(key string) string {
	for _, entry := range slices.Backward(p.Environ) {
		if value, found := strings.CutPrefix(entry, key+"="); found {
			return value
		}
	}
	return ""
}

// Run runs the program outside any project, whose settings it would otherwise read, and returns its stdout.
func (p Program) Run(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, p.Path, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = "/", p.Environ, &stderr
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	stdout, err := cmd.Output()
	if err != nil {
		said := text.Tail(strings.Join(strings.Fields(ansi.Strip(string(stdout)+" "+stderr.String())), " "), 1000)
		return nil, fault.New(fault.Failed, "`%s %s` failed (%w): %s", filepath.Base(p.Path), strings.Join(args, " "), err, said).
			WithHint("Put that right, or update the agent, and try again.")
	}
	return stdout, nil
}

// RunEach runs the program once for each list of arguments, until one fails.
func (p Program) RunEach(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if _, err := p.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// Version returns the program's version, such as 1.2.3, or "" if it prints none.
func (p Program) Version(ctx context.Context) (string, error) {
	said, err := p.Run(ctx, "--version")
	return string(regexp.MustCompile(`\d+\.\d+\.\d+`).Find(said)), err
}

// Above returns the nearest process, from pid upwards, whose command line is wanted.
func Above(pid int, wanted func(args []string) bool) (proc.ID, []string, bool) {
	for ; pid > 1; pid = proc.Parent(pid) {
		if args := proc.Args(pid); len(args) > 0 && wanted(args) {
			process, running := proc.Find(pid)
			return process, args, running
		}
	}
	return proc.ID{}, nil, false
}

// Obstacles pairs words on a starting client's screen with what their dialog asks. It implements half of Launcher.
type Obstacles [][2]string

// Obstacle implements Launcher.
func (o Obstacles) Obstacle(screen string) string {
	for _, dialog := range o {
		if strings.Contains(screen, dialog[0]) {
			return "it asks " + dialog[1]
		}
	}
	return ""
}
