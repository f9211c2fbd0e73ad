package mcpserver

import (
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"

	"session-bridge/internal/fault"
	"session-bridge/internal/loopback"
	"session-bridge/internal/text"
)

// Listen opens PORT or HOST:PORT, if that is on loopback. It looks no name up.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fault.New(fault.Usage, "%q is no address to listen on", text.Excerpt(address, 80)).
			WithHint("Give a port, as in --http 7411 or --http 127.0.0.1:7411. Port 0 picks a free one.")
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !loopback.Is(host) {
		return nil, fault.New(fault.Usage, "%s is not a loopback address, and bridge serves no other", text.Excerpt(host, 80)).
			WithHint("Use --http 127.0.0.1:%s. Another machine can reach that through ssh -L.", port)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fault.New(fault.Failed, "port %s is in use", port).WithHint("Choose another, or 0 for any free one.")
	}
	return listener, err
}

// guard keeps out web pages, which send an Origin or a rebound name, and other users, who lack the token.
func guard(token Token, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = r.Host
		}
		scheme, presented, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case len(r.Header.Values("Origin")) > 0:
			http.Error(w, "bridge refuses every request with an Origin header.", http.StatusForbidden)
		case !loopback.Is(host):
			http.Error(w, "bridge answers only as localhost, 127.0.0.1 or [::1].", http.StatusForbidden)
		case !strings.EqualFold(scheme, "Bearer") || !token.matches(strings.TrimSpace(presented)):
			w.Header().Set("WWW-Authenticate", `Bearer realm="bridge"`)
			http.Error(w, "Send the header Authorization: Bearer TOKEN. `bridge mcp --http` names the token's file when it starts.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
