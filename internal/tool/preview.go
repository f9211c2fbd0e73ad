package tool

import (
	"context"
	"encoding/json"

	"session-bridge/internal/fault"
)

const previewArgument = "preview"

// IsPreview reports whether a call only shows what it would do, and so needs no approval.
func (t *Tool) IsPreview(arguments json.RawMessage) bool {
	if !t.Previews {
		return false
	}
	decoded, err := decodeArguments(arguments)
	return err == nil && decoded[previewArgument] == true
}

// Preview says what a valid call would change, for the user who is to approve it. It gives "" if the tool can't tell.
func (t *Tool) Preview(ctx context.Context, arguments json.RawMessage) string {
	decoded, err := decodeArguments(arguments)
	if !t.Previews || err != nil || t.validate(decoded) != nil {
		return ""
	}
	decoded[previewArgument] = true
	delete(decoded, "offset")
	encoded, _ := json.Marshal(decoded)
	result, err := t.handle(ctx, &Call{request: &Request{Tool: t.Name}}, encoded)
	if err != nil {
		return "There is no preview: " + fault.From(err).Message
	}
	if shown, ok := result.(interface{ ForApproval() string }); ok {
		return shown.ForApproval()
	}
	return result.Text()
}
