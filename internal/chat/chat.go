// Package chat runs Claude Code behind an editor's chat panel.
//
// One client process serves all turns of a conversation, so that a browser or
// a subscription from one turn is still there in the next. The panel and this
// package exchange Requests and Events, one JSON object a line.
package chat

import (
	"context"

	"session-bridge/internal/approval"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
)

// Request starts a turn, or with Cancel stops the one that runs.
type Request struct {
	Prompt      string       `json:"prompt"`
	Attachments []Attachment `json:"attachments"`
	Cancel      bool         `json:"cancel"`
}

// Attachment is a file, perhaps only some lines of it, or else a named text.
type Attachment struct {
	File      string `json:"file,omitempty"`
	StartLine int    `json:"startLine,omitempty"`
	EndLine   int    `json:"endLine,omitempty"`
	Name      string `json:"name,omitempty"`
	Text      string `json:"text,omitempty"`
}

// Event is something for the panel to show.
type Event struct {
	Type EventType `json:"type"`
	Text string    `json:"text,omitempty"`
	// Error is set in the Done of a turn that failed.
	Error *fault.Error `json:"error,omitempty"`
}

// EventType says what an Event's Text is.
type EventType string

// Every turn ends with Done, unless Run fails.
const (
	// Started carries the conversation's id.
	Started EventType = "started"
	// Said carries a piece of the reply, in Markdown.
	Said EventType = "said"
	// Working carries a line about what is going on.
	Working EventType = "working"
	// Noted carries a line that stays in the reply.
	Noted EventType = "noted"
	// Edited carries the absolute path of a file that was changed.
	Edited EventType = "edited"
	Done   EventType = "done"
)

// Editing is a tool's result whose files the panel lists.
type Editing interface{ ChangedFiles() []string }

// EditedKey names those files in the _meta of the result, which no model sees.
const EditedKey = "bridge/edited"

// Options describe a conversation.
type Options struct {
	Claude claudecode.Program
	// Self is our own program.
	Self, Folder string
	// Resume is the id of a conversation to go on with. Run sets fork, and takes a copy, if it may be open elsewhere.
	Resume string
	fork   bool
	// Begin is the id for a new conversation, if the panel must know it beforehand.
	Begin string
	// Model may be empty. Mode is one of Modes.
	Model, Mode string
	// Plain offers no tools, and keeps no transcript.
	Plain bool

	// Read runs one of our read tools, and returns its text.
	Read func(ctx context.Context, tool string, arguments any) (string, error)
	// Approve returns nil if one of the client's own tools may run.
	Approve func(context.Context, approval.Question) error
}

// Modes lists the permission modes that a chat can have.
func Modes() []string { return []string{"default", "acceptEdits", "plan"} }
