package wire

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/coder/websocket"

	"session-bridge/internal/fault"
	"session-bridge/internal/loopback"
)

const startHint = "Start the browser with --remote-debugging-port=PORT and a --user-data-dir of its own, or use browser_launch."

// ErrUnlisted says that a port answers, but does not name a browser's WebSocket.
var ErrUnlisted = errors.New("what answers there is not a browser's debugging port")

// ErrRefused says that a browser turned the connection down.
var ErrRefused = errors.New("it refuses the connection")

// directClient uses no proxy and follows no redirect.
func directClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// FindSocket returns the WebSocket of a debugging port on loopback. The address is a port, host:port, or an http or ws URL.
func FindSocket(ctx context.Context, address string) (string, error) {
	endpoint, err := parseEndpoint(address)
	if err != nil {
		return "", err
	}
	path := endpoint.Path
	if !strings.HasPrefix(path, "/devtools/browser") {
		if path, err = socketPath(ctx, directClient(), endpoint.Host); err != nil {
			return "", noBrowser(endpoint.Host, err)
		}
	}
	return "ws://" + endpoint.Host + path, nil
}

// Dial connects to a browser's WebSocket on loopback.
func Dial(ctx context.Context, address string) (Transport, error) {
	endpoint, err := parseEndpoint(address)
	if err != nil {
		return nil, err
	}
	conn, response, err := websocket.Dial(ctx, endpoint.String(), &websocket.DialOptions{HTTPClient: directClient()})
	if response != nil && response.StatusCode == http.StatusForbidden {
		err = ErrRefused
	}
	if err != nil {
		return nil, noBrowser(endpoint.Host, err)
	}
	conn.SetReadLimit(-1)
	return socket{conn}, nil
}

func noBrowser(host string, err error) error {
	hint := startHint
	if network, ok := errors.AsType[*net.OpError](err); ok {
		err = network.Err
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it does not answer")
	} else if errors.Is(err, ErrUnlisted) {
		hint += " If chrome://inspect opened the port, pass ws://" + host +
			" followed by the path in the file DevToolsActivePort of the browser's profile."
	}
	return fault.New(fault.NoBrowser, "no browser to attach to at %s: %w", host, err).WithHint("%s", hint)
}

// SamePort reports whether two addresses that FindSocket takes name one debugging port.
func SamePort(a, b string) bool {
	first, firstErr := parseEndpoint(a)
	second, secondErr := parseEndpoint(b)
	return firstErr == nil && secondErr == nil && first.Port() == second.Port()
}

func parseEndpoint(address string) (*url.URL, error) {
	full := strings.TrimSpace(address)
	if _, err := strconv.ParseUint(full, 10, 16); err == nil {
		full = "127.0.0.1:" + full
	}
	if !strings.Contains(full, "://") {
		full = "http://" + full
	}
	endpoint, err := url.Parse(full)
	if err != nil || endpoint.Port() == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "ws") {
		return nil, fault.New(fault.InvalidArgument, "%.100q is not the address of a debugging port", address).
			WithHint("Give one such as http://127.0.0.1:9222.")
	}
	if host := endpoint.Hostname(); !loopback.Is(host) {
		return nil, fault.New(fault.Denied, "%.100q is not on loopback", host).
			WithHint("Forward the port to 127.0.0.1, as with ssh -L, and connect to that.")
	}
	return endpoint, nil
}

// socketPath asks for the browser's WebSocket. The host in the answer is not trusted.
func socketPath(ctx context.Context, client *http.Client, host string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+host+"/json/version", nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var version struct{ WebSocketDebuggerURL string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&version)
	socket, err := url.Parse(version.WebSocketDebuggerURL)
	if err != nil || !strings.HasPrefix(socket.Path, "/") {
		return "", ErrUnlisted
	}
	return socket.EscapedPath(), nil
}

type socket struct{ conn *websocket.Conn }

func (s socket) Read() ([]byte, error) {
	_, data, err := s.conn.Read(context.Background())
	return data, err
}

func (s socket) Write(message []byte) error {
	return s.conn.Write(context.Background(), websocket.MessageText, message)
}

func (s socket) Close() error { return s.conn.CloseNow() }
