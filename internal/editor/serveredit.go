package editor

import (
	"context"
	"maps"
	"slices"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// drafter turns the edits that one server asks for into drafts.
type drafter struct {
	*View
	unit   document.Unit
	drafts map[string]*draft
	// accept, if set, vets the text that each edit replaces.
	accept func(path, old string) error
}

func newDrafter(v *View, server lsp.Server) *drafter {
	return &drafter{View: v, unit: server.Info().Unit, drafts: map[string]*draft{}}
}

func (d *drafter) list() (drafts []draft) {
	for _, next := range d.drafts {
		drafts = append(drafts, *next)
	}
	return drafts
}

// add fails if any part of the edit may not or can't be made, since the rest alone would break the code.
func (d *drafter) add(ctx context.Context, edit lsp.WorkspaceEdit) error {
	for _, step := range edit.InOrder() {
		if step.Kind != "" && step.Kind != "create" {
			return fault.New(fault.Unsupported, "the edit would also move or delete files, or do what only the editor can").
				WithHint("Nothing was changed. Ask the user to do it in the editor.")
		}
		path, err := d.editable((step.URI + step.Document.URI).Path())
		if err != nil {
			return fault.From(err).WithHint("The edit reaches into that file, so nothing was changed.")
		}
		if d.drafts[path] == nil {
			buffer, err := d.buffer(ctx, path)
			create := step.Kind == "create" && fault.Is(err, fault.NotFound)
			if fault.Is(err, fault.NotFound) && !create {
				continue // The server has not yet noticed that the file has gone.
			} else if err != nil && !create {
				return err
			}
			buffer.Path = path
			d.drafts[path] = &draft{before: buffer, after: buffer.Text, create: create}
		}
		if err := d.edit(d.drafts[path], step.Edits); err != nil {
			return err
		}
	}
	return nil
}

func (d *drafter) edit(target *draft, edits []lsp.TextEdit) (err error) {
	mapper := document.NewMapper(target.after)
	var changes []document.Edit
	for _, edit := range edits {
		change := document.Edit{Start: mapper.Offset(edit.Range.Start, d.unit), End: mapper.Offset(edit.Range.End, d.unit), New: edit.NewText}
		if d.accept != nil && change.Start <= change.End {
			if err := d.accept(target.before.Path, mapper.Text[change.Start:change.End]); err != nil {
				return err
			}
		}
		change.New = document.WithBreaksOf(mapper.Text, change.New)
		changes = append(changes, change)
	}
	if target.after, err = document.Apply(mapper.Text, slices.Compact(changes)); err != nil {
		return fault.New(fault.Failed, "the language server's edits to %s don't fit together: %w", text.Line(target.before.Path), err).WithHint("Nothing was changed.")
	}
	return nil
}

// run has a server run a command about a file, and drafts what comes of it.
func (d *drafter) run(ctx context.Context, server lsp.Server, command lsp.Command, path string, options EditOptions) error {
	if options.Preview != NoPreview && !slices.Contains(strategyFor(path).traits().editCommands, command.Command) {
		return fault.New(fault.Unsupported, "this change is made by a command, so it can't be previewed").WithHint("Apply it, and use edit_revert if the diff is wrong.")
	}
	before, err := d.buffer(ctx, path)
	if err != nil {
		return err
	}
	unsavedBefore, err := d.unsaved(ctx)
	if err != nil {
		return err
	}
	edits, err := server.Run(ctx, command)
	for _, edit := range edits {
		if err == nil {
			err = d.add(ctx, edit)
		}
	}
	if err != nil || len(edits) > 0 || d.window == nil {
		return err
	}
	return d.observe(ctx, before, unsavedBefore)
}

// observe drafts the changes that an editor's command has made by itself, so that they are saved, reported and can be reverted.
func (d *drafter) observe(ctx context.Context, target backend.Buffer, unsavedBefore map[string]string) error {
	d.invalidate()
	if _, err := d.unsaved(ctx); err != nil {
		return err
	}
	for _, path := range append(slices.Collect(maps.Keys(d.own)), target.Path) {
		before := target
		if path != target.Path {
			content, _ := latest(unsavedBefore, path)
			before = backend.Buffer{Path: path, Text: content}
			_, before.Unsaved = unsavedBefore[path]
		}
		now, err := d.buffer(ctx, path)
		if err != nil {
			return err
		}
		d.drafts[path] = &draft{before: before, after: now.Text, made: &now}
	}
	return nil
}

// prepareEdit runs the part of an edit that waits for a language server.
func prepareEdit(ctx context.Context, v *View, work func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, v.settings.Wait)
	defer cancel()
	err := work(bounded)
	if bounded.Err() != nil && ctx.Err() == nil {
		return fault.New(fault.Timeout, "the language server did not answer within %s", text.Duration(v.settings.Wait)).
			WithHint("Nothing was changed. It may still be loading: try again.")
	}
	return refused(err, fault.NotFound)
}
