package meshtools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// textBudget is how much of a message's text fits in one result.
const textBudget = tool.MaxText - mesh.Overhead - 500

// tieToResult ties a claimed message to the fate of the call's result.
func tieToResult(call *tool.Call, delivery *mesh.Delivery) {
	if delivery == nil {
		return
	}
	call.OnHandover(func(outcome tool.Handover) {
		switch outcome {
		case tool.Handed:
			delivery.Delivered()
		case tool.Withheld:
			delivery.Release()
		case tool.Doubtful:
			delivery.Requeue()
		}
	})
}

// ListenInput is mesh_listen's.
type ListenInput struct {
	TimeoutSeconds float64 `json:"timeoutSeconds,omitempty" min:"0" max:"31536000" jsonschema:"Give up after this long; by default never"`
}

// Heard is mesh_listen's result.
type Heard struct{ *mesh.Delivery }

// Text implements tool.Result.
func (h Heard) Text() string {
	return h.ForModel(textBudget) + "\nThen, to keep listening, call mesh_listen again."
}

func (f family) listen(ctx context.Context, call *tool.Call, in ListenInput) (Heard, error) {
	me, err := f.Mesh(ctx).Join(ctx)
	if err != nil {
		return Heard{}, err
	}
	if in.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, seconds(in.TimeoutSeconds))
		defer cancel()
	}
	call.Progress("Listening as " + me.Label())
	delivery, err := me.Listen(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return Heard{}, fault.New(fault.Timeout, "no message for %s within %s", me.Label(), text.Duration(seconds(in.TimeoutSeconds))).WithHint("Mail that comes later is kept for the next listen.")
	} else if errors.Is(err, context.Canceled) {
		return Heard{}, fault.New(fault.Cancelled, "stopped listening").WithHint("Mail that comes later is kept for the next listen.")
	} else if err != nil {
		return Heard{}, err
	}
	tieToResult(call, delivery)
	return Heard{delivery}, nil
}

// AskInput is mesh_ask's.
type AskInput struct {
	Peer           string   `json:"peer,omitempty" jsonschema:"Name or id; optional if there is only one"`
	Text           string   `json:"text" jsonschema:"The question, with the context that it needs"`
	TimeoutSeconds float64  `json:"timeoutSeconds,omitempty" min:"0" max:"31536000" default:"90"`
	UnlessBlocked  bool     `json:"unlessBlocked,omitempty" jsonschema:"End if the peer waits for its user; always on for agents"`
	Peers          []string `json:"peers,omitempty" jsonschema:"Several names, instead of peer"`
	All            bool     `json:"all,omitempty" jsonschema:"All connected peers; if none, all in this repository"`
	Attach         []string `json:"attach,omitempty" jsonschema:"File paths"`
}

// WaitInput is mesh_wait's.
type WaitInput struct {
	ID             string  `json:"id" jsonschema:"The question's id"`
	TimeoutSeconds float64 `json:"timeoutSeconds,omitempty" min:"0" max:"31536000" default:"90" jsonschema:"0 waits without limit"`
	UnlessBlocked  bool    `json:"unlessBlocked,omitempty" jsonschema:"Give up once the peer has waited 10 s for its user"`
}

// Exchanged is the result of mesh_ask and mesh_wait. Its JSON is the answer, {messageId, incoming}, or for a Poll {answers}.
type Exchanged struct {
	mesh.Exchange
	// Poll is set in place of the rest if several peers were asked.
	Poll *mesh.Poll
}

// MarshalJSON implements json.Marshaler.
func (e Exchanged) MarshalJSON() ([]byte, error) {
	if e.Poll != nil {
		return pollJSON(e.Poll)
	} else if e.Answer != nil {
		return json.Marshal(e.Answer)
	}
	return json.Marshal(map[string]any{"messageId": e.Question.ID, "incoming": e.Incoming})
}

// Text implements tool.Result.
func (e Exchanged) Text() string {
	if e.Poll != nil {
		return pollText(e.Poll)
	} else if e.Answer != nil {
		return e.Answer.AsAnswer(textBudget)
	}
	return fmt.Sprintf("No answer yet: a question came in while you were waiting.\n%s\nYour own question stands. After replying, call mesh_wait with id %q; don't ask again.",
		e.Incoming.ForModel(textBudget), e.Question.ID)
}

func (f family) waitOptions(ctx context.Context, call *tool.Call, timeoutSeconds float64, unlessBlocked bool) mesh.WaitOptions {
	options := mesh.WaitOptions{Timeout: seconds(timeoutSeconds), UnlessBlocked: unlessBlocked, Undisturbed: f.Mesh(ctx).BySubagent(call.ToolUseID())}
	if call.ShowsProgress() {
		options.Progress = call.Progress
	}
	return options
}

func exchanged(call *tool.Call, exchange mesh.Exchange, err error) (Exchanged, error) {
	if err == nil {
		tieToResult(call, cmp.Or(exchange.Answer, exchange.Incoming))
	}
	return Exchanged{Exchange: exchange}, err
}

func (f family) ask(ctx context.Context, call *tool.Call, in AskInput) (Exchanged, error) {
	several := in.All || in.Peers != nil
	if (several && in.Peer != "") || (several && in.All == (len(in.Peers) > 0)) {
		return Exchanged{}, fault.New(fault.InvalidArgument, "give only one of peer, peers and all").WithHint("Nothing was sent. peers needs at least one name.")
	}
	m := f.Mesh(ctx)
	// An agent's model has a user to tell, and is woken by a late answer.
	options := f.waitOptions(ctx, call, in.TimeoutSeconds, in.UnlessBlocked || m.ForAgent())
	return withDraft(ctx, f, in.Text, in.Attach, func(draft mesh.Draft) (Exchanged, error) {
		if !several {
			exchange, err := m.Ask(ctx, in.Peer, draft, options)
			return exchanged(call, exchange, err)
		}
		poll, err := m.AskSeveral(ctx, in.Peers, draft, options)
		for _, response := range poll.Responses {
			tieToResult(call, response.Answer)
		}
		tieToResult(call, poll.Incoming)
		return Exchanged{Poll: &poll}, err
	})
}

func (f family) wait(ctx context.Context, call *tool.Call, in WaitInput) (Exchanged, error) {
	return withSelf(ctx, f, func(me *mesh.Member) (Exchanged, error) {
		exchange, err := me.Wait(ctx, in.ID, f.waitOptions(ctx, call, in.TimeoutSeconds, in.UnlessBlocked))
		return exchanged(call, exchange, err)
	})
}

// ReplyInput is mesh_reply's.
type ReplyInput struct {
	ID     string   `json:"id" jsonschema:"Its MESSAGE_ID"`
	Text   string   `json:"text"`
	Attach []string `json:"attach,omitempty" jsonschema:"File paths"`
}

// Posted is the result of mesh_reply and mesh_send. Its JSON is the message, or for all peers {sent, failed}.
type Posted struct {
	mesh.Broadcast
	toAll bool
}

func posted(sent mesh.Sent, err error) (Posted, error) {
	return Posted{Broadcast: mesh.Broadcast{Sent: []mesh.Sent{sent}}}, err
}

// MarshalJSON implements json.Marshaler.
func (p Posted) MarshalJSON() ([]byte, error) {
	if p.toAll {
		return json.Marshal(p.Broadcast)
	}
	return json.Marshal(p.Sent[0])
}

// Text implements tool.Result.
func (p Posted) Text() string {
	var lines []string
	for _, sent := range p.Sent {
		switch {
		case sent.Type == mailbox.Response:
			lines = append(lines, answered(sent))
		case sent.Metadata.About != "":
			lines = append(lines, fmt.Sprintf("No answer was due, so the reply is queued for %s as the note %s; %s.", sent.Peer.Name, sent.ID, sent.DeliveryHint()))
		default:
			lines = append(lines, fmt.Sprintf("Queued for %s as %s; %s.", sent.Peer.Name, sent.ID, sent.DeliveryHint()))
		}
	}
	for _, failed := range p.Failed {
		lines = append(lines, fmt.Sprintf("Not sent to %s: %s.", failed.Name, failed.Error.Message))
	}
	return strings.Join(lines, "\n")
}

// answered leaves the id out for an agent, whose model has no use for it.
func answered(sent mesh.Sent) string {
	if sent.ByAgent() {
		return "Answered " + sent.Peer.Name + "."
	}
	return fmt.Sprintf("Answered %s with %s.", sent.Peer.Name, sent.ID)
}

func (f family) reply(ctx context.Context, _ *tool.Call, in ReplyInput) (Posted, error) {
	return withSelf(ctx, f, func(me *mesh.Member) (Posted, error) {
		return withDraft(ctx, f, in.Text, in.Attach, func(draft mesh.Draft) (Posted, error) { return posted(me.Reply(ctx, in.ID, draft)) })
	})
}

// SendInput is mesh_send's.
type SendInput struct {
	Peer   string   `json:"peer,omitempty" jsonschema:"The session's name or id"`
	All    bool     `json:"all,omitempty" jsonschema:"Send to every connected peer instead"`
	Text   string   `json:"text" jsonschema:"The note"`
	Quiet  bool     `json:"quiet,omitempty" jsonschema:"Don't wake the peer; it reads the note in its next turn"`
	Attach []string `json:"attach,omitempty" jsonschema:"Files of the workspace, or screenshots, to send copies of"`
}

func (f family) send(ctx context.Context, _ *tool.Call, in SendInput) (Posted, error) {
	if in.All == (in.Peer != "") {
		return Posted{}, fault.New(fault.InvalidArgument, "give either peer or all").WithHint("Nothing was sent. mesh_peers lists the sessions.")
	}
	return withDraft(ctx, f, in.Text, in.Attach, func(draft mesh.Draft) (Posted, error) {
		if draft.Quiet = in.Quiet; !in.All {
			return posted(f.Mesh(ctx).Send(ctx, in.Peer, draft))
		}
		broadcast, err := f.Mesh(ctx).SendAll(ctx, draft)
		return Posted{broadcast, true}, err
	})
}
