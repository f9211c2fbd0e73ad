package clients

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// server is a running bridge mcp --http in the folder app.
type server struct {
	URL, TokenFile string

	bed     *testbed.Bed
	process *testbed.Process
}

func serve(bed *testbed.Bed) *server {
	s := &server{bed: bed, process: bed.StartBridge(bed.Dir("app"), "mcp", "--http", "0", "--json")}
	testbed.Eventually(bed.T, "the server's address", func() bool { return json.Unmarshal([]byte(s.process.Stdout.String()), s) == nil })
	return s
}

func (s *server) token() string { return statedir.ReadLine(s.TokenFile) }

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bare","version":"1"}}}`

type response struct {
	status        int
	session, body string
}

// post sends a message with the headers, given as names and values in turn. A failed request has status 0.
func (s *server) post(ctx context.Context, message string, headers ...string) response {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, strings.NewReader(message))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	got, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: testbed.Patience}).Do(request)
	if err != nil {
		return response{body: err.Error()}
	}
	defer got.Body.Close()
	body, _ := io.ReadAll(got.Body)
	return response{got.StatusCode, got.Header.Get("Mcp-Session-Id"), string(body)}
}

// session initialises a client, and returns the function that sends its messages.
func (s *server) session() func(ctx context.Context, message string) string {
	bearer := "Bearer " + s.token()
	id := s.post(s.bed.T.Context(), initialize, "Authorization", bearer).session
	return func(ctx context.Context, message string) string {
		return s.post(ctx, message, "Authorization", bearer, "Mcp-Session-Id", id).body
	}
}

func call(id int, tool string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"_meta":{"progressToken":1}}}`, id, tool)
}

func TestOnlyTheTokensHolderOnLoopbackGetsIn(t *testing.T) {
	s := serve(testbed.New(t))
	const auth = "Authorization"
	bearer := "Bearer " + s.token()
	expect := func(want int, headers ...string) {
		t.Helper()
		if got := s.post(t.Context(), initialize, headers...); got.status != want {
			t.Errorf("%q: %d %s, want %d", headers, got.status, got.body, want)
		}
	}
	expect(200, auth, bearer)
	expect(200, auth, "bearer "+s.token(), "Host", "localhost:9")
	expect(401)
	expect(401, auth, "Bearer ")
	expect(401, auth, bearer[:len(bearer)-1])
	expect(401, auth, "Basic "+s.token())
	for _, origin := range []string{"https://page.example", strings.TrimSuffix(s.URL, "/mcp"), "null", ""} {
		expect(403, auth, bearer, "Origin", origin)
	}
	for _, host := range []string{"page.example", "localhost.example:80", "127.0.0.1.example"} {
		expect(403, auth, bearer, "Host", host)
	}

	s.bed.Bridge(s.bed.Root, "mcp", "--rotate-token").Exits(0)
	expect(401, auth, bearer)
	expect(200, auth, "Bearer "+s.token())
	if info, err := os.Stat(s.TokenFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info, err)
	}
	testbed.Lacks(t, s.process.Stdout.String()+s.process.Stderr.String(), strings.TrimPrefix(bearer, "Bearer "))
	s.bed.Write(s.TokenFile, "")
	expect(401, auth, "Bearer ")
}

func TestWhatCannotBeServedSaysWhy(t *testing.T) {
	s := serve(testbed.New(t))
	refusal := func(address string, code int) string {
		return s.bed.Bridge(s.bed.Root, "mcp", "--http", address).Exits(code).Stderr
	}
	for _, address := range []string{"0.0.0.0:0", "[::]:0", "host.example:0"} {
		testbed.Contains(t, refusal(address, 2), "not a loopback address")
	}
	for _, address := range []string{"", "localhost", "70000", s.URL} {
		testbed.Contains(t, refusal(address, 2), "Give a port")
	}
	taken, err := url.Parse(s.URL)
	testbed.Must(t, err)
	testbed.Contains(t, refusal(taken.Host, 1), "is in use")
	testbed.Must(t, os.Chmod(s.TokenFile, 0o644))
	testbed.Contains(t, refusal("0", 1), "other users can read", "--rotate-token")
}

func TestMailIsSettledOverHTTP(t *testing.T) {
	s := serve(testbed.New(t))
	first, second := s.session(), s.session()
	first(t.Context(), call(1, "mesh_start"))
	bridge := func(args ...string) testbed.Result {
		return s.bed.Bridge(s.bed.Dir("lib"), append(args, "--json")...).Exits(0)
	}
	send := func(text string) string {
		var note struct{ ID string }
		bridge("send", "--to", "app", text).JSON(&note)
		return note.ID
	}
	await := func(state string, args ...string) {
		t.Helper()
		testbed.Eventually(t, state, func() bool { return strings.Contains(bridge(args...).Stdout, `"state":"`+state+`"`) })
	}

	// A client that hangs up takes no mail with it.
	ctx, hangUp := context.WithCancel(t.Context())
	go first(ctx, call(2, "mesh_listen"))
	await("listening", "status", "--session", "app")
	hangUp()
	await("idle", "status", "--session", "app")
	note := send("after the hang-up")
	await("queued", "status", note)
	testbed.Contains(t, second(t.Context(), call(2, "mesh_listen")), "after the hang-up")
	await("delivered", "status", note)

	// Another client's cancellation of the same id means nothing, and one's own, crossing the result, brings the mail back.
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`
	heard := make(chan string)
	go func() { heard <- first(t.Context(), call(3, "mesh_listen")) }()
	await("listening", "status", "--session", "app")
	second(t.Context(), cancel)
	send("crossing")
	testbed.Contains(t, <-heard, "crossing")
	first(t.Context(), cancel)
	testbed.Contains(t, second(t.Context(), call(4, "mesh_listen")), "crossing", "REDELIVERED=true")

	go first(t.Context(), call(5, "mesh_listen"))
	await("listening", "status", "--session", "app")
	testbed.Must(t, s.process.Cmd.Process.Signal(syscall.SIGTERM))
	s.process.Wait().Exits(0)
}

func TestThePrintedLineRegistersItWithClaudeCode(t *testing.T) {
	bed := testbed.New(t)
	bed.Setenv("BRIDGE_DIR", bed.Dir("the user's state"))
	api := modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		if r.LastTool == "" {
			return modelapi.Call("mcp__bridge__mesh_start", testbed.Args{"name": "over-http"})
		}
		return modelapi.Say(r.ResultText())
	})
	claudetty.Use(bed, api)
	server := bed.StartBridge(bed.Dir("app"), "mcp", "--http", "localhost:0")
	testbed.Eventually(t, "the announcement", func() bool { return strings.Contains(server.Stdout.String(), "other client") })
	_, line, _ := strings.Cut(server.Stdout.String(), "Claude Code:\n")
	line, _, _ = strings.Cut(line, "\n")
	bed.Run(bed.Command(bed.Dir("app"), "/bin/sh", "-c", line)).Exits(0)
	bed.Run(claudetty.Print(bed, api, bed.Dir("app"), "start", "--allowedTools", "mcp__bridge")).Exits(0)
	testbed.Contains(t, bed.Bridge(bed.Root, "peers").Stdout, "over-http")
}
