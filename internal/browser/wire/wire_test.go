package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"testing"

	"github.com/chromedp/cdproto/cdp"

	"session-bridge/internal/fault"
	"session-bridge/internal/testbed"
)

// These addresses are only parsed, never dialled.
func TestOnlyLoopbackIsAnEndpoint(t *testing.T) {
	for address, want := range map[string]string{
		"9222":                               "127.0.0.1:9222",
		"localhost:9222":                     "localhost:9222",
		"ws://[::1]:9222/devtools/browser/x": "[::1]:9222",
		"http://192.0.2.1:9222":              string(fault.Denied),
		"0.0.0.0:9222":                       string(fault.Denied),
		"localhost.example.test:9222":        string(fault.Denied),
		"http://127.0.0.1:1@example.test:2":  string(fault.Denied),
		"localhost":                          string(fault.InvalidArgument),
		"ftp://127.0.0.1:9222":               string(fault.InvalidArgument),
	} {
		var got string
		if endpoint, err := parseEndpoint(address); err != nil {
			got = string(fault.From(err).Code)
		} else {
			got = endpoint.Host
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", address, got, want)
		}
	}
}

func TestOrderAndEndings(t *testing.T) {
	fromBrowser, browserOut := io.Pipe()
	browserIn, toBrowser := io.Pipe()
	conn := NewConn(Pipe(fromBrowser, toBrowser))
	var handled []string
	go conn.Serve(func(event Event) { handled = append(handled, event.Method) })

	// Nobody reads yet, and still no Send blocks.
	first, lost, orphan := conn.Send("s", "A.first", cdp.Empty{}), conn.Send("gone", "A.lost", cdp.Empty{}), conn.Send("s", "A.orphan", cdp.Empty{})
	sent, err := bufio.NewReader(browserIn).ReadString(0)
	testbed.Must(t, err)
	testbed.Contains(t, sent, `"id":1,"sessionId":"s","method":"A.first"`)

	_, err = io.WriteString(browserOut, "{\"method\":\"B.one\"}\x00garbage\x00{\"method\":\"C.two\"}\x00{\"id\":1,\"result\":{\"half\":\"\\ud800\"}}\x00")
	testbed.Must(t, err)
	var result map[string]string
	testbed.Must(t, first.Wait(context.Background(), &result))
	if len(handled) != 2 || handled[1] != "C.two" || result["half"] != "\uFFFD" {
		t.Fatalf("handled %v before the reply %q", handled, result)
	}

	conn.Detached("gone")
	testbed.Must(t, browserOut.Close())
	<-conn.Done()
	for reply, want := range map[*Reply]error{lost: ErrDetached, orphan: ErrClosed, conn.Send("", "A.late", cdp.Empty{}): ErrClosed} {
		if err := reply.Wait(context.Background(), nil); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
