// Package browser_test drives a real Chromium through `bridge mcp`.
package browser_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"

	"session-bridge/internal/testbed"
)

// serve starts the site in testdata, with the routes that misbehave.
func serve(t *testing.T) string {
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/html", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<!DOCTYPE html>", r.FormValue("is")) })
	mux.HandleFunc("/api/holidays", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `["2026-01-01"]`) })
	mux.HandleFunc("/api/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	})
	mux.HandleFunc("/api/orders", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		http.SetCookie(w, &http.Cookie{Name: "renewed", Value: "set-secret", HttpOnly: true})
		http.Error(w, `{"error":"quantity must be a number"}`, http.StatusUnprocessableEntity)
	})
	mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			kind, data, _ := conn.Read(t.Context())
			_ = conn.Write(t.Context(), kind, append([]byte("heard "), data...))
			if string(data) == "expired" {
				_ = conn.Close(4001, "token expired")
			}
			_ = conn.Close(websocket.StatusNormalClosure, "")
		}
	})
	mux.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "event: price\ndata: {\"tea\":3,\"access_token\":\"stream-secret\"}\n\n")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	})
	mux.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "basic-secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="staff"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "<!DOCTYPE html><title>Staff</title>")
	})
	mux.Handle("/moved", http.RedirectHandler("/done.html", http.StatusFound))
	mux.HandleFunc("/nothing", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(1500 * time.Millisecond) // longer than an action waits for a mere request
		fmt.Fprint(w, "<!DOCTYPE html><title>Slow</title>At last")
	})
	mux.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// closedPort returns an address that refuses connections. It stays bound, so that no other test can get it.
func closedPort(t *testing.T) string {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	testbed.Must(t, err)
	syscall.CloseOnExec(socket)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	testbed.Must(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(socket)
	testbed.Must(t, err)
	return fmt.Sprintf("127.0.0.1:%d", bound.(*syscall.SockaddrInet4).Port)
}

// inline is the path of a page that has the given HTML.
func inline(html string) string {
	return "/html?is=" + url.QueryEscape(html)
}
