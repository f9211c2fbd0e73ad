package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"session-bridge/internal/tool"
)

// crossingTime is how long after a result its cancellation may still arrive.
const crossingTime = 5 * time.Second

// handovers tells handlers whether their results reached the client. mcp-go
// has no hook for that, so the transport shows it the bytes that go each way.
type handovers struct {
	mu      sync.Mutex
	pending map[callKey]*tool.Output
	written map[callKey]*tool.Output
}

// callKey names a call. Each HTTP client counts its own ids, and stdio's only client is "".
type callKey struct{ client, id string }

const requestIDHeader = "Bridge-Request-Id"

// noteRequestID passes the JSON-RPC id, which only hooks get, on to the handler.
func noteRequestID(_ context.Context, id any, call *mcp.CallToolRequest) {
	encoded, _ := json.Marshal(id)
	call.Header = http.Header{requestIDHeader: {string(encoded)}}
}

func (h *handovers) expect(ctx context.Context, call *mcp.CallToolRequest, output *tool.Output) {
	key := callKey{id: call.Header.Get(requestIDHeader)}
	if e, overHTTP := ctx.Value(exchangeKey{}).(*exchange); overHTTP {
		key.client = e.client
		e.expected = key
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pending == nil {
		h.pending, h.written = map[callKey]*tool.Output{}, map[callKey]*tool.Output{}
	}
	h.pending[key] = output
}

// abandon withholds a call's result, unless it has been settled.
func (h *handovers) abandon(key callKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if output := h.pending[key]; output != nil {
		delete(h.pending, key)
		output.Settle(tool.Withheld)
	}
}

// wrote settles the result in a JSON-RPC line whose writing has ended with err.
func (h *handovers) wrote(client string, line []byte, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for key, output := range h.pending {
		if key.client != client || !bytes.HasPrefix(line, []byte(`{"jsonrpc":"2.0","id":`+key.id+`,"result":`)) {
			continue
		}
		delete(h.pending, key)
		if err != nil {
			output.Settle(tool.Withheld)
			break
		}
		output.Settle(tool.Handed)
		h.written[key] = output
		time.AfterFunc(crossingTime, func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			if h.written[key] == output {
				delete(h.written, key)
			}
		})
	}
}

// read looks at one line from the client. A client ignores the result of a call that it has cancelled.
func (h *handovers) read(client string, line []byte) {
	const method = "notifications/cancelled"
	if !bytes.Contains(line, []byte(method)) {
		return
	}
	var notice struct {
		Method string
		Params struct{ RequestID json.RawMessage }
	}
	if json.Unmarshal(line, &notice) != nil || notice.Method != method {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	key := callKey{client, string(notice.Params.RequestID)}
	for _, outputs := range []map[callKey]*tool.Output{h.pending, h.written} {
		if output := outputs[key]; output != nil {
			delete(outputs, key)
			output.Settle(tool.Doubtful)
		}
	}
}
