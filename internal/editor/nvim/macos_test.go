package nvim

import (
	"syscall"
	"testing"
)

func TestAStalledNeovimIsToldFromADeadOne(t *testing.T) {
	running := map[int][]string{41: {"/opt/homebrew/bin/nvim", "--embed"}, 42: {"/bin/zsh"}}
	for _, c := range []struct {
		err            error
		socket, system string
		want           bool
	}{
		{syscall.EAGAIN, "/run/nvim.41.0", "linux", true},
		{syscall.ECONNREFUSED, "/run/nvim.41.0", "linux", false},
		{syscall.ECONNREFUSED, "/T/lazy.vim.41.0", "darwin", true},
		{syscall.ECONNREFUSED, "/T/nvim.42.0", "darwin", false},
		{syscall.ECONNREFUSED, "/T/nvim.43.0", "darwin", false},
		{syscall.ECONNREFUSED, "/T/nvimAbCdEf/0", "darwin", false},
		{syscall.ENOENT, "/T/nvim.41.0", "darwin", false},
	} {
		if got := stalled(c.err, c.socket, c.system, func(pid int) []string { return running[pid] }); got != c.want {
			t.Errorf("%+v: stalled is %v", c, got)
		}
	}
}

func TestAMacWithoutTMPDIRUsesTheUsersTemporaryFolder(t *testing.T) {
	for _, c := range []struct{ system, key, value, want string }{
		{"darwin", "TMPDIR", "", "/var/folders/T"}, {"darwin", "TMPDIR", "/own", "/own"},
		{"darwin", "NVIM", "", ""}, {"linux", "TMPDIR", "", ""},
	} {
		getenv := withTempDir(func(string) string { return c.value }, c.system, func() string { return "/var/folders/T" })
		if got := getenv(c.key); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
