// Package tool says what a tool is, and holds the one path that every call
// takes: validate, authorise, deadline, cap, audit.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"session-bridge/internal/fault"
)

// Tier decides whether a tool needs approval.
type Tier string

// Mesh and Read tools just run. Write and Raw tools need approval, and are never served to a peer.
const (
	Mesh  Tier = "mesh"
	Read  Tier = "read"
	Write Tier = "write"
	Raw   Tier = "raw"
)

// Group is a set of read tools that a session can share with its peers.
type Group string

// The share groups.
const (
	GroupEditor   Group = "editor"
	GroupBrowser  Group = "browser"
	GroupTerminal Group = "terminal"
	GroupDebug    Group = "debug"
	// GroupActivity has no tools of its own. It covers the words in a session's view.
	GroupActivity Group = "activity"
)

// Groups lists the share groups.
func Groups() []Group {
	return []Group{GroupEditor, GroupBrowser, GroupTerminal, GroupDebug, GroupActivity}
}

// Values of Spec.Timeout.
const (
	DefaultTimeout = 30 * time.Second
	// OwnTimeout leaves the deadline to a handler whose arguments set it.
	OwnTimeout time.Duration = -1
)

// Spec declares a tool.
type Spec struct {
	Name   string
	Family string
	// Summary is what a model reads: a sentence or two.
	Summary string
	Tier    Tier
	// Group lets peers call a read tool, and adds the peer argument.
	Group Group
	// Timeout bounds the handler's context. Zero means DefaultTimeout.
	Timeout time.Duration
	// AlwaysLoad puts the tool in every request of Claude Code, at a cost in context.
	AlwaysLoad bool
	// Resident marks a tool whose state would die with a one-shot process.
	Resident bool
	// Previews says that with the argument preview set to true, the tool changes nothing and says what it would.
	Previews bool
	// NeedsPerson, if set, picks the calls that a person must approve each time. No setting can allow those.
	NeedsPerson func(arguments json.RawMessage) bool
	// Structured sends the JSON result over MCP too. Claude Code then hides the text.
	Structured bool
	// Failure, if set, gives the JSON result of a failed call.
	Failure func(*fault.Error) any
}

// Result is a handler's result: JSON for scripts, and short text for models.
type Result interface{ Text() string }

// Illustrated is a Result that also has pictures.
type Illustrated interface{ Images() []Image }

// Image is a picture for the model.
type Image struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

// Tool is a declared tool.
type Tool struct {
	Spec

	input, result reflect.Type
	schema        func() *jsonschema.Schema
	validator     func() *jsonschema.Resolved
	handle        func(context.Context, *Call, json.RawMessage) (Result, error)
}

// New declares a tool. It panics on a declaration that breaks the rules of tiers.
//
// In is a struct, and the tool's schema. A field is required unless its json
// tag says omitempty. These tags say more:
//
//	jsonschema:"…"   the description
//	enum:"a,b"       the values of a string, or of a list's items
//	min:"1" max:"9"  the range of a number, or the length of a string or list
//	default:"3"      JSON (or a bare string) that the handler gets for a missing argument
//	private:"true"   never audited; text, prompt, code and the like never are anyway
//
// A field whose type has a Schema method gets that schema instead.
func New[In any, Out Result](spec Spec, handler func(context.Context, *Call, In) (Out, error)) *Tool {
	if spec.Tier != Mesh && spec.Tier != Read && spec.Tier != Write && spec.Tier != Raw {
		panic(fmt.Sprintf("tool %s has no tier", spec.Name))
	}
	if spec.Group != "" && spec.Tier != Read {
		panic(fmt.Sprintf("tool %s is in a share group, but is no read tool", spec.Name))
	}
	if spec.Timeout == 0 {
		spec.Timeout = DefaultTimeout
	}
	t := &Tool{Spec: spec, input: reflect.TypeFor[In](), result: reflect.TypeFor[Out]()}
	t.schema, t.validator = sync.OnceValue(t.inferSchema), sync.OnceValue(t.resolveSchema)
	t.handle = func(ctx context.Context, call *Call, arguments json.RawMessage) (Result, error) {
		var in In
		if err := json.Unmarshal(arguments, &in); err != nil {
			return nil, fault.New(fault.InvalidArgument, "%w", err).WithHint("%s", t.usage())
		}
		return handler(ctx, call, in)
	}
	return t
}

// Schema is the JSON schema of the tool's arguments. The caller must not change it.
func (t *Tool) Schema() *jsonschema.Schema { return t.schema() }

// NeedsApproval reports whether the tool's tier asks for approval.
func (t *Tool) NeedsApproval() bool { return t.Tier == Write || t.Tier == Raw }

// AsksPerson reports whether Spec.NeedsPerson holds for a call.
func (t *Tool) AsksPerson(arguments json.RawMessage) bool {
	return t.NeedsPerson != nil && t.NeedsPerson(arguments)
}
