package nvim

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// userTempDir is where macOS puts the user's temporary files. Without cgo only getconf can tell.
var userTempDir = sync.OnceValue(func() string {
	folder, _ := exec.Command("/usr/bin/getconf", "DARWIN_USER_TEMP_DIR").Output()
	return strings.TrimSpace(string(folder))
})

// withTempDir supplies TMPDIR on macOS. Neovim listens under it, and some MCP clients don't pass it on.
func withTempDir(getenv func(string) string, system string, fallback func() string) func(string) string {
	return func(key string) string {
		if value := getenv(key); value != "" || key != "TMPDIR" || system != "darwin" {
			return value
		}
		return fallback()
	}
}

// stalled reports whether a connection failed because Neovim has not accepted for so long that its queue is full.
// macOS then refuses as it does for a dead socket, so the pid in the socket's name decides. args gives a process's command line.
func stalled(err error, socket, system string, args func(pid int) []string) bool {
	if system != "darwin" || !errors.Is(err, syscall.ECONNREFUSED) {
		return errors.Is(err, syscall.EAGAIN)
	}
	parts := strings.Split(filepath.Base(socket), ".")
	pid, _ := strconv.Atoi(parts[max(0, len(parts)-2)])
	command := args(pid)
	return pid > 0 && len(command) > 0 && strings.Contains(filepath.Base(command[0]), "vim")
}
