package codex

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/sourcegraph/jsonrpc2"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
)

// This file speaks the app server's protocol: JSON-RPC, over a WebSocket on the daemon's socket or over stdio.

// rpcLimit bounds one call. One may have to wait for a thread's MCP servers to start.
const rpcLimit = 30 * time.Second

type object = map[string]any

// server is a connection to an app server.
type server struct{ *jsonrpc2.Conn }

// listener gets the server's notifications, in order. It must not block or call the server.
type listener func(method string, params json.RawMessage)

// Handle leaves requests unanswered: they ask for approvals, which are the terminal's to give.
func (l listener) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	if l != nil && request.Notif && request.Params != nil {
		l(request.Method, *request.Params)
	}
}

// dial connects to the daemon of a home folder.
func dial(ctx context.Context, home string, listen listener) (server, error) {
	// The link's own path may be too long for a socket's address.
	socket, err := filepath.EvalSymlinks(filepath.Join(home, "app-server-control", "app-server-control.sock"))
	if err != nil {
		return server{}, err
	}
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport, Timeout: rpcLimit}})
	if err != nil {
		return server{}, err
	}
	return initialize(ctx, quickClosing{websocket.NetConn(ctx, conn, websocket.MessageText), conn}, listen)
}

// quickClosing closes without waiting for the daemon's own close frame.
type quickClosing struct {
	net.Conn
	socket *websocket.Conn
}

func (a quickClosing) Close() error { return a.socket.CloseNow() }

// withOwnServer runs an app server for the length of one piece of work.
func withOwnServer(ctx context.Context, program agent.Program, work func(server) error) error {
	cmd := exec.Command(program.Path, "app-server")
	cmd.Dir, cmd.Env = "/", program.Environ
	child, err := proc.Start(cmd, proc.Options{Pipes: true})
	if err != nil {
		return err
	}
	defer child.Stdout.Close()
	defer child.Stop(proc.Grace)
	s, err := initialize(ctx, struct {
		io.Reader
		io.WriteCloser
	}{child.Stdout, child.Stdin}, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	return work(s)
}

func initialize(ctx context.Context, stream io.ReadWriteCloser, listen listener) (server, error) {
	s := server{jsonrpc2.NewConn(ctx, jsonrpc2.NewPlainObjectStream(stream), listen, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))}
	err := s.call(ctx, "initialize", object{"clientInfo": object{"name": "bridge", "version": "1"}}, nil)
	if err == nil {
		err = s.Notify(ctx, "initialized", nil)
	}
	if err != nil {
		_ = s.Close()
	}
	return s, err
}

func (s server) call(ctx context.Context, method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(ctx, rpcLimit)
	defer cancel()
	return s.Call(ctx, method, params, result)
}

// thread is the daemon's account of one conversation.
type thread struct {
	ID     string `json:"id"`
	Folder string `json:"cwd"`
	// Preview is its first prompt, or "" before that.
	Preview string `json:"preview"`
	// Ephemeral is set for side requests, such as for a title, and Parent for a subagent.
	Ephemeral bool         `json:"ephemeral"`
	Parent    string       `json:"parentThreadId"`
	Status    threadStatus `json:"status"`
}

type threadStatus struct {
	// Type is notLoaded, idle, active or systemError.
	Type  string   `json:"type"`
	Flags []string `json:"activeFlags"`
}

func (s threadStatus) active() bool { return s.Type == "active" }

func (s threadStatus) neutral() agent.Status {
	status := agent.Status{Activity: agent.Idle, At: time.Now()}
	switch {
	case slices.Contains(s.Flags, "waitingOnUserInput"):
		status.Activity, status.WaitingFor = agent.Blocked, "an answer to its question"
	case slices.Contains(s.Flags, "waitingOnApproval"):
		status.Activity, status.WaitingFor = agent.Blocked, "an approval"
	case s.active():
		status.Activity = agent.Busy
	}
	return status
}

func (s server) thread(ctx context.Context, id string) (thread, error) {
	var result struct{ Thread thread }
	err := s.call(ctx, "thread/read", object{"threadId": id}, &result)
	return result.Thread, err
}

// terminalPort returns the port of the terminal that opened a thread last, or 0. Each terminal serves tools of its own
// to its threads, and that is the daemon's only sign of who shows one.
func (s server) terminalPort(ctx context.Context, id string) int {
	var result struct{ Data []struct{ HTTPOrigin string } }
	err := s.call(ctx, "mcpServerStatus/list", object{"threadId": id, "serverName": "codex_tui", "detail": "toolsAndAuthOnly"}, &result)
	if err != nil || len(result.Data) != 1 {
		return 0
	}
	origin, err := url.Parse(result.Data[0].HTTPOrigin)
	if err != nil {
		return 0
	}
	port, _ := strconv.Atoi(origin.Port())
	return port
}

// ourHooks counts the plugin's hooks that are set for a folder, and those of them that the user has let run.
func (s server) ourHooks(ctx context.Context, folder string) (set, running int, err error) {
	var result struct {
		Data []struct {
			Hooks []struct {
				PluginID, TrustStatus string
				Enabled               bool
			}
		}
	}
	err = s.call(ctx, "hooks/list", object{"cwds": []string{folder}}, &result)
	for _, entry := range result.Data {
		for _, hook := range entry.Hooks {
			if hook.PluginID != pluginID {
				continue
			}
			if set++; hook.Enabled && hook.TrustStatus == "trusted" {
				running++
			}
		}
	}
	return set, running, err
}
