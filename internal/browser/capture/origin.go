package capture

import (
	"cmp"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/sources"
	"session-bridge/internal/secret"
	"session-bridge/internal/text"
)

// keptCallers is how much of a stack is kept, to find the project's own code under a library's.
const keptCallers = 24

// Origin says which code logged a message or started a request, so that its source can be found later.
type Origin struct {
	Session target.SessionID
	Time    time.Time
	// Requests is the cursor of the latest request then. A script's text is that of its last request before.
	Requests int
	Stack    []sources.Frame
	// Scripts has the browser's ids for the stack's URLs.
	Scripts map[string]cdp.ScriptID
}

// NewOrigin returns the Origin of something that happens now.
func NewOrigin(session target.SessionID, requests int, stack *runtime.StackTrace) Origin {
	o := Origin{Session: session, Time: time.Now(), Requests: requests, Scripts: map[string]cdp.ScriptID{}}
	for ; stack != nil; stack = stack.Parent {
		for _, f := range stack.CallFrames {
			if f.URL == "" || len(f.URL) > urlBytes || len(o.Stack) == keptCallers {
				continue
			}
			o.Scripts[f.URL] = f.ScriptID
			o.Stack = append(o.Stack, sources.Frame{
				Function: text.Head(f.FunctionName, 100), URL: f.URL,
				Line: int(f.LineNumber) + 1, Column: int(f.ColumnNumber) + 1,
			})
		}
	}
	return o
}

// Mapper gives source positions for what an Origin's page ran.
type Mapper interface {
	// Stack rewrites the stack traces in a text.
	Stack(from Origin, text string) string
	// Caller returns the innermost position of the Origin's stack in the project's own code, if it has a stack.
	Caller(from Origin) *sources.Position
}

// Loaded is a response that held a script.
type Loaded struct {
	Request
	// MapURL is its SourceMap header.
	MapURL string
}

// Script returns the request from which a tab had a URL's text when the cursor was
// the latest. For a response from the cache, that is the one which filled the cache, if we saw it.
func (n *Network) Script(tab, address string, cursor int) (loaded Loaded, found bool) {
	address = text.Clip(secret.MaskURL(address), urlBytes)
	n.mu.Lock()
	defer n.mu.Unlock()
	all := n.kept.Items()
	for i := len(all) - 1 - (n.latest - cursor); i >= 0; i-- {
		r := all[i]
		// A worker's script has the type other, and a later fetch of the same URL is not what ran.
		ran := r.Type == "script" || r.Type == "document" || r.Type == "other"
		if !ran || r.URL != address || r.Status == 0 || r.Status >= 400 || r.redirected {
			continue
		} else if (found && r.validator() != loaded.validator()) || (!found && r.Tab != tab) {
			continue
		}
		loaded, found = Loaded{*r, cmp.Or(r.received["sourcemap"], r.received["x-sourcemap"])}, true
		if !r.chain.cached {
			break
		}
	}
	return loaded, found
}

// validator is equal for responses that a cache takes to be the same.
func (r Request) validator() string {
	return cmp.Or(r.received["etag"], r.received["last-modified"], r.received["date"], r.ID)
}
