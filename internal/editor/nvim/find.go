package nvim

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/parallel"
	"session-bridge/internal/statedir"
)

// Find connects to this user's sockets in the places where Neovim listens by default, and to $NVIM.
func Find(ctx context.Context, getenv func(string) string) (live []backend.Window) {
	getenv = withTempDir(getenv, runtime.GOOS, userTempDir)
	var windows []*Window
	sockets := []string{getenv("NVIM")}
	add := func(folder string) {
		for _, name := range statedir.Names(folder) {
			// The name starts with $NVIM_APPNAME, as in lazyvim.4711.0.
			if strings.Contains(name, "vim") {
				sockets = append(sockets, filepath.Join(folder, name))
			}
		}
	}
	// Some MCP clients pass on only part of their environment.
	add(cmp.Or(getenv("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Getuid())))
	owner := strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		owner = account.Username
	}
	temp := cmp.Or(getenv("TMPDIR"), "/tmp")
	for _, instance := range statedir.Names(filepath.Join(temp, "nvim."+owner)) {
		add(filepath.Join(temp, "nvim."+owner, instance))
	}
	// Before 0.8, each Neovim has a folder of its own there.
	for _, name := range statedir.Names(temp) {
		if strings.HasPrefix(name, "nvim") && len(name) == len("nvimXXXXXX") {
			sockets = append(sockets, filepath.Join(temp, name, "0"))
		}
	}
	slices.Sort(sockets)
	for _, socket := range slices.Compact(sockets) {
		if info, err := os.Lstat(socket); err == nil && info.Mode()&os.ModeSocket != 0 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() {
			windows = append(windows, &Window{socket: socket, started: info.ModTime(), hosts: socket == getenv("NVIM")})
		}
	}
	for i, runs := range parallel.Map(windows, func(w *Window) bool { return w.connect(ctx) }) {
		if runs {
			live = append(live, windows[i])
		}
	}
	return live
}
