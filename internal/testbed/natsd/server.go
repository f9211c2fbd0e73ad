// Package natsd runs a real nats-server on loopback, as a process that a test can kill.
package natsd

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"session-bridge/internal/testbed"
)

// program builds the version that go.mod pins as a tool, or takes it from Go's cache.
var program = sync.OnceValues(func() (string, error) {
	build := exec.Command("go", "tool", "-n", "nats-server")
	build.Dir, build.Stderr = testbed.Checkout(), os.Stderr
	path, err := build.Output()
	return strings.TrimSpace(string(path)), err
})

// Server is a nats-server with JetStream. It is killed when the test ends.
type Server struct {
	// Port stays the same over restarts.
	Port string

	bed     *testbed.Bed
	config  string
	process *testbed.Process
	// placeholder keeps the port of a killed server from other tests.
	placeholder *os.File
}

// Start runs a server with further lines for its configuration file.
func Start(t testing.TB, config string) *Server {
	t.Helper()
	testbed.Slow(t)
	s := &Server{Port: "-1", bed: testbed.New(t)}
	s.config = fmt.Sprintf("jetstream { store_dir: %q }\n%s", s.bed.Dir("store"), config)
	t.Cleanup(func() { _ = s.placeholder.Close() })
	s.Restart()
	return s
}

// URL is where the server listens.
func (s *Server) URL() string { return "nats://127.0.0.1:" + s.Port }

// Kill ends the server as kill -9 does.
func (s *Server) Kill() {
	s.process.Kill()
	// A socket that is bound but does not listen refuses connections, as a free port does.
	syscall.ForkLock.RLock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(socket)
	syscall.ForkLock.RUnlock()
	testbed.Must(s.bed.T, err)
	s.placeholder = os.NewFile(uintptr(socket), "port")
	port, _ := strconv.Atoi(s.Port)
	testbed.Must(s.bed.T, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	testbed.Must(s.bed.T, syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}))
}

// Wipe removes what a killed server has stored.
func (s *Server) Wipe() { testbed.Must(s.bed.T, os.RemoveAll(s.bed.Dir("store"))) }

// Restart starts a killed server again, and waits until it is ready.
func (s *Server) Restart() {
	t := s.bed.T
	t.Helper()
	path, err := program()
	testbed.Must(t, err)
	_ = s.placeholder.Close()
	s.process = s.bed.Start(s.bed.Command(s.bed.Root, path, "--config", s.bed.Write("nats.conf", s.config), "--addr", "127.0.0.1", "--port", s.Port))
	testbed.Eventually(t, "nats-server to be ready", func() bool {
		if s.process.Ended() {
			t.Fatalf("nats-server has ended:\n%s", &s.process.Stderr)
		}
		return strings.Contains(s.process.Stderr.String(), "Server is ready")
	})
	s.Port = regexp.MustCompile(`client connections on 127\.0\.0\.1:(\d+)`).FindStringSubmatch(s.process.Stderr.String())[1]
}
