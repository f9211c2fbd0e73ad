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
	pending map[string]*tool.Output
	written map[string]*tool.Output
}

const requestIDHeader = "Bridge-Request-Id"

// noteRequestID passes the JSON-RPC id, which only hooks get, on to the handler.
func noteRequestID(_ context.Context, id any, call *mcp.CallToolRequest) {
	encoded, _ := json.Marshal(id)
	call.Header = http.Header{requestIDHeader: {string(encoded)}}
}

func requestID(call *mcp.CallToolRequest) string { return call.Header.Get(requestIDHeader) }

func (h *handovers) expect(id string, output *tool.Output) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pending == nil {
		h.pending, h.written = map[string]*tool.Output{}, map[string]*tool.Output{}
	}
	h.pending[id] = output
}

// write sends one JSON-RPC line through send, and settles the result that it carries.
func (h *handovers) write(line []byte, send func([]byte) (int, error)) (int, error) {
	n, err := send(line)
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, output := range h.pending {
		if !bytes.HasPrefix(line, []byte(`{"jsonrpc":"2.0","id":`+id+`,"result":`)) {
			continue
		}
		delete(h.pending, id)
		if err != nil {
			output.Settle(tool.Withheld)
			break
		}
		output.Settle(tool.Handed)
		h.written[id] = output
		time.AfterFunc(crossingTime, func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			if h.written[id] == output {
				delete(h.written, id)
			}
		})
	}
	return n, err
}

// read looks at one line from the client. A client ignores the result of a call that it has cancelled.
func (h *handovers) read(line []byte) {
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
	id := string(notice.Params.RequestID)
	for _, outputs := range []map[string]*tool.Output{h.pending, h.written} {
		if output := outputs[id]; output != nil {
			delete(outputs, id)
			output.Settle(tool.Doubtful)
		}
	}
}
