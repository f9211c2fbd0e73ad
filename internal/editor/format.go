package editor

import (
	"cmp"
	"context"
	"strings"

	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Formatted is the outcome of formatting a file.
type Formatted struct {
	Edited
	Formatter string `json:"formatter"`
}

// Format runs the formatter that Languages names for the file.
func Format(ctx context.Context, v *View, file string, options EditOptions) (found Formatted, err error) {
	path, err := v.editable(file)
	if err != nil {
		return found, err
	}
	var drafter *drafter
	if err = prepareEdit(ctx, v, func(ctx context.Context) error {
		buffer, err := v.buffer(ctx, path)
		if err != nil {
			return err
		}
		server, err := v.server(ctx, path, "documentFormattingProvider")
		if err != nil {
			return err
		}
		info := server.Info()
		drafter, found.Formatter = newDrafter(v, server), cmp.Or(info.Formatter, info.Name)
		if info.FormatCommand != nil {
			return drafter.run(ctx, server, *info.FormatCommand, path, options)
		}
		params := lsp.About(path)
		params["options"] = indentation(buffer.Text)
		var edits []lsp.TextEdit
		if err := lsp.Ask(ctx, server, "textDocument/formatting", params, &edits); err != nil {
			return refused(err, fault.Failed)
		}
		drafter.drafts[path] = &draft{before: buffer, after: buffer.Text}
		return drafter.edit(drafter.drafts[path], edits)
	}); err != nil {
		return found, err
	}
	found.Edited, err = commit(ctx, v, "formatting of "+text.Line(v.Workspace.Rel(path)), drafter.list(), options)
	return found, err
}

// indentation gives LSP's formatting options that keep to the text's most usual step.
func indentation(content string) lsp.Object {
	var steps [9]int
	tabs, previous := 0, 0
	for line := range strings.Lines(content) {
		rest := strings.TrimLeft(line, " ")
		if strings.HasPrefix(line, "\t") {
			tabs++
		} else if strings.TrimSpace(rest) != "" && rest[0] != '*' {
			depth := len(line) - len(rest)
			if step := depth - previous; step > 1 && step < len(steps) {
				steps[step]++
			}
			previous = depth
		}
	}
	size := 4
	for step, count := range steps {
		if count > steps[size] {
			size = step
		}
	}
	return lsp.Object{"tabSize": size, "insertSpaces": tabs <= steps[size]}
}
