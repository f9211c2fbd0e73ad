// Package fault holds the errors that users, scripts and models see: a stable
// code, what went wrong, and what to do next.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// Code names a kind of failure. Scripts match on it, so a released code never changes.
type Code string

// The codes that several packages share. A package may declare more.
const (
	Failed          Code = "failed"
	Usage           Code = "usage"
	Cancelled       Code = "cancelled"
	Timeout         Code = "timeout"
	InvalidArgument Code = "invalid_argument"
	InvalidConfig   Code = "invalid_config"
	InvalidRange    Code = "invalid_range"
	TooLarge        Code = "too_large"
	NotFound        Code = "not_found"
	Ambiguous       Code = "ambiguous"
	Stale           Code = "stale"
	Denied          Code = "denied"
	Unsupported     Code = "unsupported"
	ReadOnly        Code = "read_only"
	NotStarted      Code = "not_started"
	PeerAway        Code = "peer_away"
	NoEditor        Code = "no_editor"
	EditorBusy      Code = "editor_busy"
	NoBrowser       Code = "no_browser"
)

// Error is a failure that is fit to show.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// Details are further keys for a script, printed beside the error.
	Details map[string]any `json:"-"`

	cause error
}

// New formats a message as fmt.Errorf does, %w included.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

// WithHint sets what to do next, and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// With adds a detail, and returns e.
func (e *Error) With(key string, value any) *Error {
	if e.Details == nil {
		e.Details = map[string]any{}
	}
	e.Details[key] = value
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Text is the form for a model: the code first, and the hint on a line of its own.
func (e *Error) Text() string {
	text := string(e.Code) + ": " + e.Message
	if e.Hint != "" {
		text += "\n" + e.Hint
	}
	return text
}

// From gives any non-nil error a code. Context added by wrapping stays in the message.
func From(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		whole := *coded
		whole.Message = err.Error()
		return &whole
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return New(Timeout, "%w", err)
	case errors.Is(err, context.Canceled):
		return New(Cancelled, "%w", err)
	}
	return New(Failed, "%w", err)
}

// Is reports whether err has the code.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }
