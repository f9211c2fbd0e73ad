package jobs

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// readyFD is the pipe on which a runner writes one byte once it has the job's lock.
const readyFD = 3

// detachRunner starts a job's runner, runs prepare while that program loads,
// and waits until it owns the job. The runner looks for the job's record only
// after prepare, and goes away if there is none.
//
// It gets a session of its own, and the shell that starts it exits at once, so
// ending our terminal, process group or process tree does not reach it.
func (s *Service) detachRunner(r *record, prepare func() error) error {
	logPath := s.store.path(r.Job.ID, runnerLog)
	log, err := statedir.Create(logPath, os.O_APPEND)
	if err != nil {
		return err
	}
	defer log.Close()
	ready, readyEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	defer readyEnd.Close()
	stdin, preparing, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	defer preparing.Close()

	// A shell gives a command in the background no stdin unless it is told to.
	shell := exec.Command("/bin/sh", slices.Concat([]string{"-c", `"$@" <&4 4<&- &`, "sh"}, s.runner, []string{string(s.store.dir), r.Job.ID})...)
	shell.Dir, shell.Env = "/", s.env.WithConfigDir(r.ConfigDir).With("BRIDGE_DIR", string(s.store.dir))
	shell.Stderr, shell.ExtraFiles = log, []*os.File{readyEnd, stdin}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := shell.Start(); err != nil {
		return err
	}
	if err := cmp.Or(prepare(), shell.Wait()); err != nil {
		return err
	}
	_, _ = preparing.Close(), readyEnd.Close()
	if n, _ := ready.Read(make([]byte, 1)); n == 0 {
		said, _ := os.ReadFile(logPath)
		return fault.New(RunnerFailed, "the job's runner did not start: %s", text.Excerpt(string(said), 400)).
			WithHint("If bridge was moved or upgraded, restart this session.")
	}
	return nil
}

// awaitPreparation and announceReady are the runner's side of detachRunner.
func awaitPreparation() { _, _ = io.Copy(io.Discard, os.Stdin) }

func announceReady() {
	ready := os.NewFile(readyFD, "ready")
	_, _ = ready.Write([]byte{1}) // the job goes on if its starter has died
	_ = ready.Close()
}
