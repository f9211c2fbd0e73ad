package proc

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Environ returns the environment that a process was started with, or nil.
func Environ(pid int) []string {
	_, rest := startWords(pid)
	if end := slices.Index(rest, ""); end >= 0 {
		return rest[:end]
	}
	return rest
}

// Folder returns a process's working folder, or "".
func Folder(pid int) string {
	return strings.Join(lsof("n", "-a", "-d", "cwd", "-p", strconv.Itoa(pid)), "")
}

// OpenFiles returns the paths of the files that a process has open.
func OpenFiles(pid int) []string { return lsof("n", "-p", strconv.Itoa(pid)) }

// Listener finds the process of this user that listens on an IPv4 port.
func Listener(port int) (ID, bool) {
	for _, value := range lsof("p", "-i4TCP:"+strconv.Itoa(port), "-sTCP:LISTEN") {
		if pid, err := strconv.Atoi(value); err == nil {
			return Find(pid)
		}
	}
	return ID{}, false
}

// lsof returns the values of one field. The system's own calls for this need cgo.
func lsof(field string, args ...string) (values []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/usr/sbin/lsof", append([]string{"-nP", "-F" + field}, args...)...)
	// In the C locale it escapes every byte of a path that is not ASCII.
	cmd.Env = append(cmd.Environ(), "LC_ALL=en_US.UTF-8")
	out, _ := cmd.Output()
	for line := range strings.Lines(string(out)) {
		if value, found := strings.CutPrefix(strings.TrimSuffix(line, "\n"), field); found {
			values = append(values, value)
		}
	}
	return values
}
