// Package edit declares the tools that change files through the editor.
package edit

import (
	"context"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	"session-bridge/internal/editor"
	"session-bridge/internal/tool"
	editortools "session-bridge/internal/tools/editor"
)

func declare[In any, Out tool.Result](open editortools.Opener, name, summary string, handle func(context.Context, *editor.View, In) (Out, error)) *tool.Tool {
	spec := tool.Spec{Name: name, Family: "edit", Summary: summary, Tier: tool.Write, Timeout: editortools.Timeout, Previews: true}
	return tool.New(spec, editortools.With(open, handle))
}

// Tools declares the edit family.
func Tools(open editortools.Opener) []*tool.Tool {
	return []*tool.Tool{
		declare(open, "edit_apply", "Replace text in a file through the editor, as one undoable step, and report new errors. Works on a file with unsaved changes.", apply),
		declare(open, "edit_rename", "Rename one symbol everywhere through its language server, and list where the old name still occurs.", rename),
		declare(open, "edit_format", "Format a file with the formatter that editor_languages names.", format),
		declare(open, "code_action_apply", "Apply a quick fix or refactoring that code_actions lists, by its exact title.", applyAction),
		declare(open, "edit_revert", "Take back the last edit of these tools. Call it again to go further back. Refuses if a file has changed since.", revert),
	}
}

// preview is true, false or "editor".
type preview editor.Preview

func (preview) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "boolean"}, {Type: "string", Enum: []any{"editor"}}}}
}

func (p *preview) UnmarshalJSON(data []byte) error {
	var value any
	err := json.Unmarshal(data, &value)
	switch value {
	case true:
		*p = preview(editor.PreviewDiff)
	case "editor":
		*p = preview(editor.PreviewInEditor)
	}
	return err
}

// Options are the arguments that every edit takes.
type Options struct {
	Preview preview `json:"preview,omitempty" jsonschema:"true returns the diff and changes nothing. \"editor\" lets the user apply it in VS Code's Refactor Preview"`
	Save    bool    `json:"save,omitempty" default:"true" jsonschema:"A file that had unsaved changes stays unsaved all the same"`
	editortools.Paging
}

func (o Options) forEditor() editor.EditOptions {
	return editor.EditOptions{Preview: editor.Preview(o.Preview), Save: o.Save, Offset: o.Offset}
}

type applyInput struct {
	File       string `json:"file" jsonschema:"Absolute, or relative to the workspace"`
	OldText    string `json:"oldText" jsonschema:"Text that occurs in the file exactly once. Empty makes a new file"`
	NewText    string `json:"newText"`
	Version    *int   `json:"version,omitempty" jsonschema:"From editor_read. The edit is refused if the file has changed since"`
	ReplaceAll bool   `json:"replaceAll,omitempty" jsonschema:"Replace every occurrence"`
	Options
}

func apply(ctx context.Context, v *editor.View, in applyInput) (edited, error) {
	done, err := editor.Replace(ctx, v, editor.Replacement{File: in.File, Old: in.OldText, New: in.NewText, Version: in.Version, All: in.ReplaceAll}, in.forEditor())
	return edited{v.Origin(), done}, err
}

type renameInput struct {
	editortools.Place
	NewName string `json:"newName" min:"1" max:"500"`
	Options
}

func rename(ctx context.Context, v *editor.View, in renameInput) (renamed, error) {
	done, err := editor.Rename(ctx, v, editor.Place(in.Place), in.NewName, in.forEditor())
	return renamed{v.Origin(), done}, err
}

type formatInput struct {
	File string `json:"file" jsonschema:"Absolute, or relative to the workspace"`
	Options
}

func format(ctx context.Context, v *editor.View, in formatInput) (formatted, error) {
	done, err := editor.Format(ctx, v, in.File, in.forEditor())
	return formatted{v.Origin(), done}, err
}

type actionInput struct {
	editortools.Stretch
	Title string `json:"title" min:"1" jsonschema:"As code_actions gives it for the same position"`
	Options
}

func applyAction(ctx context.Context, v *editor.View, in actionInput) (edited, error) {
	done, err := editor.ApplyAction(ctx, v, editor.Place(in.Place), in.EndLine, in.Title, in.forEditor())
	return edited{v.Origin(), done}, err
}

type revertInput struct {
	Preview bool `json:"preview,omitempty" jsonschema:"Return the diff and change nothing"`
	editortools.Paging
}

func revert(ctx context.Context, v *editor.View, in revertInput) (edited, error) {
	options := editor.EditOptions{Offset: in.Offset}
	if in.Preview {
		options.Preview = editor.PreviewDiff
	}
	done, err := editor.Revert(ctx, v, options)
	return edited{v.Origin(), done}, err
}
