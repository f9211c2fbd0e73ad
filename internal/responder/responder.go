// Package responder keeps a session listening with no model behind it: `bridge listen --follow` and `--exec`.
package responder

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
	meshtools "session-bridge/internal/tools/mesh"
)

// Options say what is done with the mail.
type Options struct {
	Listen meshtools.ListenInput
	// Script, if set, is run by sh for each question, and its output is the answer.
	Script string
	// Log gets the script's stderr, and a line about each question.
	Log io.Writer
	// Started is called once the session is listening.
	Started func(label string)
	// Print gets each message that the script does not, and must report its handover.
	Print func(*tool.Output) error
	// Answered gets each question that the script has been run on.
	Answered func(*mailbox.Message) error
}

// Run listens until ctx ends or the session is stopped.
func Run(ctx context.Context, a *app.App, o Options) error {
	me, err := a.Mesh().Join(ctx)
	if err != nil {
		return err
	}
	// Another session may start in this folder meanwhile, and this one must not start again after a stop.
	a.Mesh().ActAs(me.ID)
	if err := a.Reside(ctx); err != nil {
		return err
	}
	r := &responder{Options: o, app: a, me: me, script: script{source: o.Script, stderr: o.Log}}
	if r.stopListening, err = me.Listening(); err != nil {
		return err
	}
	defer func() { r.stopListening() }()
	defer r.script.group.End()
	o.Started(me.Label())
	for {
		output, err := a.Runner().RunCommand(ctx, "mesh_listen", o.Listen, nil)
		if err == nil && o.Script != "" && output.Result.(meshtools.Heard).Type == mailbox.Query {
			err = r.answer(ctx, output)
		} else if err == nil {
			err = o.Print(output)
		}
		if ctx.Err() != nil {
			return nil
		} else if fault.Is(err, fault.NotStarted) {
			fmt.Fprintf(o.Log, "%s has stopped.\n", me.Label())
			return nil
		} else if err != nil {
			return err
		}
	}
}

type responder struct {
	Options
	app           *app.App
	me            *mesh.Member
	script        script
	stopListening func()
}

// answer replies to the question in output with what the script prints.
func (r *responder) answer(ctx context.Context, output *tool.Output) (err error) {
	question := output.Result.(meshtools.Heard).Message
	// While the script runs nobody listens, so an ask of its own must get incoming questions.
	r.stopListening()
	// If this process dies from here on, the question comes again.
	output.ReportHandover(tool.Handed)
	answer, failure, stderr := r.script.run(ctx, question)
	if stop, err := r.me.Listening(); err == nil {
		r.stopListening = stop
	}
	if ctx.Err() != nil {
		output.ReportHandover(tool.Doubtful)
		return nil
	} else if failure == "" {
		_, err = r.app.Runner().RunCommand(ctx, "mesh_reply", meshtools.ReplyInput{ID: question.ID, Text: answer}, nil)
	} else if me, selfErr := r.app.Mesh().Self(ctx); selfErr != nil {
		return selfErr
	} else {
		_, err = me.ReplyFailed(ctx, question.ID, failure, stderr)
	}
	outcome := cmp.Or(failure, "answered")
	if fault.Is(err, fault.PeerAway) {
		outcome = "not answered, as " + err.Error()
	} else if err != nil {
		output.ReportHandover(tool.Doubtful)
		return err
	}
	fmt.Fprintf(r.Log, "%s asked %q: %s\n", text.Line(question.Sender()), text.Excerpt(question.Content, 60), outcome)
	return r.Answered(question)
}
