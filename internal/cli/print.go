package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// streams are where a command reads and prints. Main injects them.
type streams struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
	// json is set by --json.
	json bool
	// progress, if set, shows what a call is waiting for.
	progress func(message string)
}

// print writes value under --json, and else the text, with control characters spelled out.
func (s *streams) print(value any, plain string) error {
	return s.printStyled(value, func() string { return text.Printable(plain) })
}

// printStyled is print for a rendering that has escaped its parts itself.
func (s *streams) printStyled(value any, render func() string) error {
	if s.json {
		_, err := s.stdout.Write(jsonLine(value))
		return err
	}
	rendered := render()
	if rendered != "" && !strings.HasSuffix(rendered, "\n") {
		rendered += "\n"
	}
	_, err := io.WriteString(s.stdout, rendered)
	return err
}

// handOver writes a tool's result in one piece, and tells the tool how that went.
func (s *streams) handOver(output *tool.Output, data []byte) error {
	n, err := s.stdout.Write(data)
	switch {
	case err == nil:
		output.ReportHandover(tool.Handed)
		return nil
	case n == 0:
		output.ReportHandover(tool.Withheld)
	default:
		output.ReportHandover(tool.Doubtful)
	}
	return fault.New(fault.Failed, "the result could not be printed: %w", err).WithHint("Mail stays in the inbox until it has been printed.")
}

func jsonLine(value any) []byte {
	line, err := text.JSONLine(value)
	if err != nil {
		return jsonLine(errorJSON(fault.From(err)))
	}
	return line
}

func errorJSON(failure *fault.Error) map[string]any {
	value := map[string]any{"error": failure}
	maps.Copy(value, failure.Details)
	return value
}

// exitStatus ends a command that has printed all that it had to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// report prints a command's error, and returns its exit code.
func (s *streams) report(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	failure := fault.From(err)
	if s.json {
		_, _ = s.stdout.Write(jsonLine(errorJSON(failure)))
	}
	s.explain(failure)
	return exitCode(failure)
}

// exitCode is the one place that maps errors to exit codes.
func exitCode(failure *fault.Error) int {
	switch failure.Code {
	case fault.Usage:
		return 2
	case fault.Timeout:
		return 3
	case fault.PeerAway:
		return 4
	}
	return 1
}

func (s *streams) explain(failure *fault.Error) {
	fmt.Fprintln(s.stderr, strings.TrimSpace(text.Printable("bridge: "+failure.Message+"\n"+failure.Hint)))
}

// verbatim is a peer's text for stdout: byte for byte, unless a terminal would act on it.
func (s *streams) verbatim(content string) []byte {
	if s.screen(s.stdout).terminal {
		content = strings.TrimSuffix(text.Printable(content), "\n") + "\n"
	}
	return []byte(content)
}
