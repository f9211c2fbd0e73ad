package testbed

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// MCP is a bare MCP client on a server's stdio. It adds little time of its
// own, and lets a test cancel calls and kill the server.
type MCP struct {
	*Process
	*link

	t testing.TB
}

// In returns the same client for a subtest, which its failures then end.
func (c *MCP) In(t testing.TB) *MCP { return &MCP{Process: c.Process, link: c.link, t: t} }

type link struct {
	stdin   io.WriteCloser
	mu      sync.Mutex
	lastID  int
	waiting map[int]chan rpcMessage
	notices []string
	answer  func(method string, params json.RawMessage) any
}

type rpcMessage struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

// ToolResult is the result of a tool call.
type ToolResult struct {
	IsError bool `json:"isError"`
	Content []struct {
		Type     string `json:"type"`
		Text     string `json:"text"`
		Data     []byte `json:"data"`
		MIMEType string `json:"mimeType"`
	} `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
}

// Text joins the result's text blocks.
func (r ToolResult) Text() string {
	var parts []string
	for _, block := range r.Content {
		if block.Type == "text" {
			parts = append(parts, block.Text)
		}
	}
	return strings.Join(parts, "\n")
}

// Args are a tool's arguments.
type Args = map[string]any

// MCP starts `bridge mcp` in dir with the flags, and initialises it.
func (b *Bed) MCP(dir string, flags ...string) *MCP {
	b.T.Helper()
	return b.ConnectMCP(b.Command(dir, Binary(b.T), append([]string{"mcp"}, flags...)...), nil)
}

// ConnectMCP starts any MCP server and initialises it. If answer is not nil,
// the client offers elicitation, and answer gives the result of the server's requests.
func (b *Bed) ConnectMCP(cmd *exec.Cmd, answer func(method string, params json.RawMessage) any) *MCP {
	b.T.Helper()
	stdin, err := cmd.StdinPipe()
	Must(b.T, err)
	stdout, serverEnd, err := os.Pipe()
	Must(b.T, err)
	cmd.Stdout = serverEnd
	client := &MCP{Process: b.Start(cmd), t: b.T, link: &link{stdin: stdin, waiting: map[int]chan rpcMessage{}, answer: answer}}
	Must(b.T, serverEnd.Close())
	b.T.Cleanup(client.Close)
	go client.read(stdout)
	capabilities := Args{}
	if answer != nil {
		capabilities["elicitation"] = Args{}
	}
	client.Request("initialize", Args{"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": Args{"name": "testbed", "version": "1"}})
	client.send(Args{"method": "notifications/initialized"})
	return client
}

// Close hangs up, as a client that ends does, and gives the server time to go.
func (c *MCP) Close() {
	_ = c.stdin.Close()
	select {
	case <-c.done:
	case <-time.After(10 * time.Second):
	}
}

func (c *MCP) read(stdout *os.File) {
	defer stdout.Close()
	lines := bufio.NewReaderSize(stdout, 1<<16)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var message rpcMessage
		var id int
		if json.Unmarshal(line, &message) != nil {
			continue
		}
		c.mu.Lock()
		switch {
		case message.Method != "" && message.ID != nil && c.answer != nil:
			go func() { c.send(Args{"id": message.ID, "result": c.answer(message.Method, message.Params)}) }()
		case message.Method != "":
			c.notices = append(c.notices, string(line))
		case json.Unmarshal(message.ID, &id) == nil && c.waiting[id] != nil:
			c.waiting[id] <- message
			delete(c.waiting, id)
		}
		c.mu.Unlock()
	}
}

// Notices returns the notifications so far, as JSON lines.
func (c *MCP) Notices() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.notices, "")
}

func (c *MCP) send(message Args) {
	message["jsonrpc"] = "2.0"
	line, _ := json.Marshal(message)
	_, _ = c.stdin.Write(append(line, '\n'))
}

// Pending is a request that has been sent.
type Pending struct {
	client *MCP
	id     int
	reply  chan rpcMessage
}

// Send sends any request without waiting for its result.
func (c *MCP) Send(method string, params any) *Pending {
	c.mu.Lock()
	c.lastID++
	pending := &Pending{client: c, id: c.lastID, reply: make(chan rpcMessage, 1)}
	c.waiting[pending.id] = pending.reply
	c.mu.Unlock()
	c.send(Args{"id": pending.id, "method": method, "params": params})
	return pending
}

// Request sends any request and returns its result.
func (c *MCP) Request(method string, params any) json.RawMessage {
	c.t.Helper()
	return c.Send(method, params).raw()
}

// Begin starts a tool call, asking for progress.
func (c *MCP) Begin(tool string, args Args) *Pending {
	return c.Send("tools/call", Args{"name": tool, "arguments": args, "_meta": Args{"progressToken": tool}})
}

// Call calls a tool and returns its result, failed or not.
func (c *MCP) Call(tool string, args Args) ToolResult {
	c.t.Helper()
	return c.Send("tools/call", Args{"name": tool, "arguments": args}).Result()
}

// OK calls a tool that must succeed, and returns its text.
func (c *MCP) OK(tool string, args Args) string {
	c.t.Helper()
	result := c.Call(tool, args)
	if result.IsError {
		c.t.Fatalf("%s failed: %.2000s", tool, result.Text())
	}
	return result.Text()
}

// Fails calls a tool that must fail with the code, and returns its text.
func (c *MCP) Fails(tool string, args Args, code string) string {
	c.t.Helper()
	result := c.Call(tool, args)
	if !result.IsError || !strings.HasPrefix(result.Text(), code) {
		c.t.Fatalf("%s: want the error %s, got: %.2000s", tool, code, result.Text())
	}
	return result.Text()
}

// Result waits for the call's result.
func (p *Pending) Result() ToolResult {
	p.client.t.Helper()
	var result ToolResult
	Must(p.client.t, json.Unmarshal(p.raw(), &result))
	return result
}

// Await is Result without a limit, for a call that may block for as long as the test runs. If the server ends, it gives an error result.
func (p *Pending) Await() (result ToolResult) {
	select {
	case message := <-p.reply:
		result.IsError = json.Unmarshal(message.Result, &result) != nil || result.IsError
	case <-p.client.done:
		result.IsError = true
	}
	return result
}

// Cancel tells the server that the result is no longer wanted.
func (p *Pending) Cancel() {
	p.client.send(Args{"method": "notifications/cancelled", "params": Args{"requestId": p.id}})
}

// Refusal waits for the protocol error with which the request must be answered.
func (p *Pending) Refusal() string {
	p.client.t.Helper()
	message := p.response()
	if message.Error == nil {
		p.client.t.Fatalf("the request was not refused: %.2000s", message.Result)
	}
	return string(message.Error)
}

func (p *Pending) raw() json.RawMessage {
	p.client.t.Helper()
	message := p.response()
	if message.Error != nil {
		p.client.t.Fatalf("protocol error: %s", message.Error)
	}
	return message.Result
}

func (p *Pending) response() rpcMessage {
	p.client.t.Helper()
	patience := time.NewTimer(Patience)
	defer patience.Stop()
	select {
	case message := <-p.reply:
		return message
	case <-patience.C:
		p.client.t.Fatalf("no result for request %d\nstderr: %.4000s", p.id, &p.client.Stderr)
		return rpcMessage{}
	}
}
