package mesh

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"session-bridge/internal/activity"
	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/trace"
	"session-bridge/internal/wake"
)

// CheckText refuses what can't be a message's text.
func CheckText(content string) error {
	switch {
	case len(content) > mailbox.MaxText:
		return fault.New(fault.TooLarge, "the text is over the limit of 4 MiB").WithHint("Nothing was sent. Write it to a file, and send the file's path.")
	case !utf8.ValidString(content):
		return fault.New(fault.InvalidArgument, "the text is not valid UTF-8").WithHint("Nothing was sent. Convert it (iconv -t UTF-8), or send a file's path.")
	case strings.TrimSpace(content) == "":
		return fault.New(fault.InvalidArgument, "the text is empty").WithHint("Nothing was sent. Give the words to send.")
	}
	return nil
}

// Sent is a message that is durable in its recipient's inbox.
type Sent struct {
	*mailbox.Message
	Peer *peers.Session `json:"-"`

	mesh *Mesh
}

// DeliveryHint says when the peer will see the message.
func (s Sent) DeliveryHint() string {
	if s.Metadata.Quiet {
		return "it is quiet, and comes with the peer's next turn or listen"
	}
	return s.mesh.deliveryHint(s.Peer)
}

// ByAgent reports whether an agent's model has sent the message, through its own server.
func (s Sent) ByAgent() bool { return s.mesh.ForAgent() }

func (me *Member) post(peer *peers.Session, m *mailbox.Message) error {
	err := me.box.Send(m)
	if errors.Is(err, mailbox.ErrNoInbox) {
		return hasStopped(peer)
	} else if err == nil {
		me.noteSent(m)
	}
	return err
}

// noteSent has the next hook show the user a message that their agent has sent.
func (me *Member) noteSent(m *mailbox.Message) {
	trace.Log("sent", "message", m.ID, "type", m.Type, "from", m.From, "to", m.To)
	if !m.Type.Traits().Hidden && me.inAgent() {
		me.tell(wake.Exchanged{ID: m.ID})
	}
}

func (me *Member) sent(peer *peers.Session, m *mailbox.Message) Sent {
	return Sent{m, peer, me.mesh}
}

// Draft is what a message is to say.
type Draft struct {
	Text string
	// Files belong to the caller, who discards them afterwards.
	Files mailbox.Staged
	// Quiet keeps a note from waking its recipient.
	Quiet bool
}

// compose makes a message of a draft, with its attachments in place.
func (me *Member) compose(peer *peers.Session, kind mailbox.Type, draft Draft) (*mailbox.Message, error) {
	limit := me.mesh.Settings().InboxLimit
	if kind == mailbox.Response {
		limit = 0 // Its recipient has asked for it.
	}
	m, err := me.box.ComposeInTurn(peer.ID, kind, draft.Text, draft.Files, limit)
	if fault.Is(err, mailbox.InboxFull) {
		return nil, fmt.Errorf("%s takes no more: %w", peer.Label(), err)
	} else if err != nil {
		return nil, err
	}
	m.Metadata.Quiet = draft.Quiet && kind == mailbox.Note
	who := me.mesh.identity()
	// An agent that has no session also gets that of a person's shell in its folder, without naming it.
	borrowed := who.Explicit != "" || !who.Kind.Traits().HasHooks
	m.Metadata.ByOtherAgent = me.mesh.InAgentsShell && borrowed && !who.Client.Same(me.Client)
	return m, nil
}

// Send sends a note, which needs no answer. An agent's bare thanks are quiet.
func (m *Mesh) Send(ctx context.Context, idOrName string, draft Draft) (Sent, error) {
	if err := CheckText(draft.Text); err != nil {
		return Sent{}, err
	}
	peer, err := m.Peer(idOrName)
	if err != nil {
		return Sent{}, err
	}
	me, err := m.joinFor(ctx, peer, true)
	if err != nil {
		return Sent{}, err
	}
	draft.Quiet = draft.Quiet || (m.ForAgent() && onlyThanks(draft.Text, peer.Name))
	return me.note(peer, draft, "")
}

// SendQuietly sends a quiet note on bridge's own behalf. It starts no session, and the sender's user sees no line for it.
func (m *Mesh) SendQuietly(from, to *peers.Session, content string) error {
	sender := m.memberOf(from)
	note, err := sender.compose(to, mailbox.Note, Draft{Text: content, Quiet: true})
	if err != nil {
		return err
	}
	return sender.box.Send(note)
}

func (me *Member) note(peer *peers.Session, draft Draft, about string) (Sent, error) {
	note, err := me.compose(peer, mailbox.Note, draft)
	if err != nil {
		return Sent{}, err
	}
	note.Metadata.About = about
	return me.sent(peer, note), me.post(peer, note)
}

// Broadcast is the result of a note to every connected peer.
type Broadcast struct {
	Sent   []Sent    `json:"sent"`
	Failed []Failure `json:"failed"`
}

// Failure is a peer that a Broadcast did not reach.
type Failure struct {
	SessionID string       `json:"sessionId"`
	Name      string       `json:"name"`
	Error     *fault.Error `json:"error"`
}

// SendAll sends a note to every connected peer. It fails if it reaches none.
func (m *Mesh) SendAll(ctx context.Context, draft Draft) (Broadcast, error) {
	result := Broadcast{Sent: []Sent{}, Failed: []Failure{}}
	if err := CheckText(draft.Text); err != nil {
		return result, err
	}
	me, err := m.Self(ctx)
	if err != nil && !fault.Is(err, fault.NotStarted) {
		return result, err
	}
	var connected []*peers.Session
	if err == nil {
		connected = me.Connections()
	}
	if len(connected) == 0 {
		return result, fault.New(fault.NotFound, "no peer is connected").WithHint("Nothing was sent. Connect one with `bridge connect PEER` (mesh_connect), or name the peer.")
	}
	m.Registry.MarkUsed(me.ID)
	for _, peer := range connected {
		if sent, err := me.note(peer, draft, ""); err != nil {
			result.Failed = append(result.Failed, Failure{peer.ID, peer.Name, fault.From(err)})
		} else {
			result.Sent = append(result.Sent, sent)
		}
	}
	if len(result.Sent) == 0 {
		return result, result.Failed[0].Error
	}
	return result, nil
}

// Reply answers a message. A second reply, and one to anything but a question, travels as a note.
func (me *Member) Reply(ctx context.Context, id string, draft Draft) (Sent, error) {
	return me.reply(ctx, id, draft, "")
}

// ReplyFailed answers a question with the reason why it can't be answered. The asker's call fails.
func (me *Member) ReplyFailed(ctx context.Context, id, failure, details string) (Sent, error) {
	return me.reply(ctx, id, Draft{Text: strings.TrimSpace(failure + "\n" + strings.ToValidUTF8(details, "\ufffd"))}, failure)
}

func (me *Member) reply(ctx context.Context, id string, draft Draft, failure string) (Sent, error) {
	if err := CheckText(draft.Text); err != nil {
		return Sent{}, err
	}
	question := me.box.Received(id)
	if question == nil {
		if me.box.Sent(id) != nil {
			return Sent{}, fault.New(fault.InvalidArgument, "%s is this session's own message", id).WithHint("Reply to one that came in, or write again with `bridge ask` or `bridge send` (mesh_ask, mesh_send).")
		}
		return Sent{}, noSuchMessage(id)
	}
	peer := me.mesh.Registry.Recall(question.From)
	if peer == nil {
		// A program may have an inbox and no manifest.
		peer = &peers.Session{ID: question.From, Name: peers.FitName(question.Sender()), Kind: peers.Foreign}
	}
	me.mesh.Registry.MarkUsed(me.ID)
	// Thanks would cost the peer a turn, unless it has ended with a question that they answer.
	draft.Quiet = onlyThanks(draft.Text, peer.Name) && (question.Type.Traits().NeedsAnswer || activity.LastQuestion(question.Content) == "")
	// The bash plugin asks its follow-up questions as responses, and waits for one to each.
	if !question.Type.Traits().NeedsAnswer && peer.Kind.Traits().Ours {
		return me.note(peer, draft, id)
	}
	answer, err := me.compose(peer, mailbox.Response, draft)
	if err != nil {
		return Sent{}, err
	}
	answer.InReplyTo, answer.Metadata.Error = &id, failure
	told := me.mesh.Dir.Session(me.ID, "told", peer.ID+"."+strconv.Itoa(me.Context))
	if answer.Metadata.FreshContext = me.Context > 0 && !statedir.Exists(told); answer.Metadata.FreshContext && !peer.Kind.Traits().Ours {
		answer.Content = text.Head("("+FreshContextNotice+")\n\n"+draft.Text, mailbox.MaxText)
	}
	switch err := me.box.Answer(ctx, question, answer); {
	case errors.Is(err, mailbox.ErrWithdrawn):
		draft.Quiet = true
		return me.note(peer, draft, id)
	case errors.Is(err, mailbox.ErrConcluded):
		return me.note(peer, draft, id)
	case errors.Is(err, mailbox.ErrNoInbox):
		return Sent{}, hasStopped(peer)
	case err != nil:
		return Sent{}, err
	}
	if answer.Metadata.FreshContext {
		_ = statedir.Touch(told)
	}
	me.noteSent(answer)
	return me.sent(peer, answer), nil
}

func noSuchMessage(id string) error {
	if !statedir.SafeName(id) {
		return fault.New(fault.InvalidArgument, `"%s" is no message's id`, text.Excerpt(id, 80)).WithHint("Use the MESSAGE_ID of a message; `bridge log` (mesh_log) lists them.")
	}
	return fault.New(fault.NotFound, "this session has no message %s", id).WithHint("`bridge log` (mesh_log) lists its messages.")
}
