package chat

import (
	"context"
	"fmt"
	"strings"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	stateHeading = "The state of the user's editor, as this message was sent:"
	// maxAttached bounds all attachments of a message. Further files are only named.
	maxAttached = 120_000
)

// compose puts the prompt last, in a block of its own, so that a file's text can't trigger commands or @mentions.
func (o Options) compose(ctx context.Context, request Request, note func(line string)) object {
	if o.Plain {
		return claudecode.UserMessage(request.Prompt)
	}
	state, err := o.Read(ctx, "editor_context", object{})
	if err != nil {
		state = "Unknown: " + fault.From(err).Message
	}
	parts, room := []string{stateHeading + "\n" + state}, maxAttached
	for _, attachment := range request.Attachments {
		name := text.Line(attachment.File + attachment.Name)
		content, err := o.contentOf(ctx, attachment)
		if err == nil && len(content) > room {
			err = fault.New(fault.TooLarge, "the message has no room left for it")
		}
		if err != nil {
			reason := text.Line(fault.From(err).Message)
			note(strings.ReplaceAll(fmt.Sprintf("%s was not attached: %s.", name, reason), o.Folder+"/", ""))
			parts = append(parts, fmt.Sprintf("The user pointed to %s. Its text is not included: %s.", name, reason))
			continue
		}
		room -= len(content)
		parts = append(parts, fmt.Sprintf("The user attached %s:\n%s", name, content))
	}
	return claudecode.UserMessage(strings.Join(parts, "\n\n"), request.Prompt)
}

// contentOf reads a file as the model would, so that unsaved text counts and secret files stay out.
func (o Options) contentOf(ctx context.Context, attachment Attachment) (string, error) {
	if attachment.File == "" {
		return text.Fence(attachment.Text), nil
	}
	return o.Read(ctx, "editor_read", Attachment{File: attachment.File, StartLine: attachment.StartLine, EndLine: attachment.EndLine})
}
