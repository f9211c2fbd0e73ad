// Package fault holds the errors that users, scripts and models see: a stable
// code, what went wrong, and what to do next.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"

	"session-bridge/internal/text"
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

// New formats a message as fmt.Errorf does, %w included. Paths among the arguments are kept to one line.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: escapePaths(err.Error(), args), cause: err}
}

// WithHint sets what to do next, and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = escapePaths(fmt.Sprintf(format, args...), args)
	return e
}

// escapePaths spells out line breaks in the absolute paths that a message was made from.
// A folder's name could otherwise pass for a line of our own. Other arguments may be meant to span lines.
func escapePaths(message string, args []any) string {
	for _, arg := range args {
		path := ""
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			path = value.String()
		} else if err, ok := arg.(error); ok {
			if failed, ok := errors.AsType[*fs.PathError](err); ok {
				path = failed.Path
			}
		}
		isComment := strings.HasPrefix(path, "//") || strings.HasPrefix(path, "/*")
		if strings.HasPrefix(path, "/") && !isComment {
			message = strings.ReplaceAll(message, path, text.Line(path))
		}
	}
	return message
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
