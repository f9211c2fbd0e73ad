// Package nvimbed runs real Neovim in a testbed.Bed, on the socket that it picks by itself.
package nvimbed

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"session-bridge/internal/testbed"
)

// Neovim is a running Neovim. Its methods take the test to fail, so that subtests can share it.
type Neovim struct {
	*testbed.Process
	bed             *testbed.Bed
	program, socket string
}

// Start runs Neovim in a folder, with the Lua as its whole configuration.
func Start(bed *testbed.Bed, folder, lua string) *Neovim {
	bed.T.Helper()
	return StartProgram(bed, "nvim", folder, lua)
}

// StartProgram is Start with another Neovim than the pinned one.
func StartProgram(bed *testbed.Bed, program, folder, lua string) *Neovim {
	t := bed.T
	t.Helper()
	n := &Neovim{bed: bed, program: testbed.Program(t, "nvim")}
	cmd := bed.Command(folder, testbed.Program(t, program), "--headless", "-n", "-i", "NONE", "-u", bed.Write("init.lua", lua))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	n.Process = bed.Start(cmd)
	t.Cleanup(func() {
		if !n.Ended() {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	})
	testbed.Eventually(t, "Neovim's socket", func() bool {
		folder := cmp.Or(bed.Getenv("XDG_RUNTIME_DIR"), filepath.Join(bed.Getenv("TMPDIR"), "nvim.*", "*"))
		sockets, _ := filepath.Glob(filepath.Join(folder, fmt.Sprintf("nvim.%d.0", cmd.Process.Pid)))
		// Before 0.8 the socket has another place, and no pid in its name.
		older, _ := filepath.Glob(filepath.Join(bed.Getenv("TMPDIR"), "nvim??????", "0"))
		n.socket = strings.Join(append(sockets, older...), "")
		// The file is there a moment before Neovim listens on it.
		conn, err := net.Dial("unix", n.socket)
		if err == nil {
			_ = conn.Close()
		} else if n.Ended() {
			t.Fatalf("Neovim has ended: %s", &n.Stderr)
		}
		return err == nil
	})
	n.Lua(t, "return true")
	return n
}

func (n *Neovim) remote(t testing.TB, args ...string) string {
	t.Helper()
	cmd := n.bed.Command("/", n.program, append([]string{"--headless", "--clean", "--server", n.socket}, args...)...)
	// The client listens too, and must not be taken for an editor.
	cmd.Env = n.bed.Env("XDG_RUNTIME_DIR=" + n.bed.Dir("nvim-clients"))
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("nvim %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// Lua runs the body of a function, with the further arguments in `args`, and returns its result as JSON.
func (n *Neovim) Lua(t testing.TB, body string, args ...string) string {
	t.Helper()
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = quote(arg)
	}
	chunk := "vim.json.encode((function(args) " + body + " end)(_A) or vim.NIL)"
	return n.remote(t, "--remote-expr", fmt.Sprintf("luaeval(%s, [%s])", quote(chunk), strings.Join(quoted, ",")))
}

// AttachScreen gives Neovim a small screen that nobody looks at. Without one it never pages or waits for Enter.
func (n *Neovim) AttachScreen(t testing.TB) {
	t.Helper()
	conn, err := net.Dial("unix", n.socket)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	const notification, width, height = 2, 80, 24
	testbed.Must(t, msgpack.NewEncoder(conn).Encode([]any{notification, "nvim_ui_attach", []any{width, height, map[string]bool{"ext_linegrid": true}}}))
	go func() { _, _ = io.Copy(io.Discard, conn) }()
	testbed.Eventually(t, "the screen", func() bool { return n.Lua(t, "return #vim.api.nvim_list_uis()") == "1" })
}

// Keys types keys, in Vim's notation. It does not wait for their effect.
func (n *Neovim) Keys(t testing.TB, keys string) {
	t.Helper()
	n.remote(t, "--remote-send", keys)
}
