package relay

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// admit applies a letter, or sets it aside.
func (in *inbound) admit(ctx context.Context, msg jetstream.Msg, data []byte) error {
	host, valid := senderOf(msg.Subject())
	l, m, err := parseLetter(data)
	switch {
	case !valid || host == in.Host:
		err = errors.New("its subject names no other host")
	case err == nil && m != nil && !in.host(host).hasRoomFor(l.From.ID):
		err = fmt.Errorf("its host has over %d sessions", maxSessions)
	case err == nil && m == nil:
		return in.apply(ctx, in.host(host), l, nil)
	case err == nil:
		failure := &undelivered{lane: lane{host, l.From.ID, m.To}}
		if in.held.waitsBehind(failure.lane, msg) {
			return failure
		} else if failure.cause = in.apply(ctx, in.host(host), l, m); failure.cause != nil && ctx.Err() == nil {
			return failure
		}
		return failure.cause
	}
	return in.quarantine(msg.Subject(), data, err)
}

// maxQuarantined keeps a host that sends nothing but bad letters from filling the disk.
const maxQuarantined = 100

// quarantine keeps the start of a letter that can't be delivered, where `bridge doctor` finds it.
func (in *inbound) quarantine(subject string, data []byte, why error) error {
	host, _ := senderOf(subject)
	reason := fmt.Sprintf("a letter from the host %s was refused: %s", text.Excerpt(host, 64), text.Excerpt(why.Error(), 300))
	if len(in.Dir.Quarantined("relay")) >= maxQuarantined {
		in.report("refused", "Dropped, as %d are set aside already: %s.", maxQuarantined, reason)
		return nil
	}
	temp, err := in.Dir.Stage(data[:min(len(data), 64<<10)], false)
	if err == nil {
		_, err = in.Dir.Quarantine("relay", temp, reason)
	}
	in.report("refused", "Set aside: %s.", reason)
	return in.Dir.Explain(err)
}

func (in *inbound) apply(ctx context.Context, h *host, l letter, m *mailbox.Message) (err error) {
	from := in.standIn(h, l.From.ID)
	switch {
	case from == nil && (m == nil || m.Type == mailbox.SessionEnded || m.Type == mailbox.Returned):
		return nil // Its peers were told when its stand-in ended.
	case m == nil:
		return in.applyReceipts(ctx, from, l)
	case from == nil:
		if from, err = in.saveStandIn(ctx, h, l.From); err != nil {
			return err
		}
	}
	from.wrote = l.At
	m.From, m.Metadata.FromName, m.Metadata.FromHost, m.Metadata.FromProject = from.ID, from.Name, h.name, text.Line(from.ProjectName)
	if m.Type == mailbox.Retracted {
		return in.applyWithdrawal(ctx, h, from, m)
	}
	if err = in.fetchAttachments(ctx, from, m, l.Files); err == nil {
		err = in.deliver(ctx, from, m)
	}
	if err == nil || errors.Is(err, mailbox.ErrNoInbox) || errors.Is(err, errBadParcel) {
		in.discardFiles(ctx, l.Files)
	}
	switch {
	case errors.Is(err, errBadParcel):
		// The sender still has the files, and gets the message back.
		in.report("refused", "A message from %s went back: an attachment is missing or does not match.", from.Name)
		return in.post(ctx, h.name, letter{From: card{ID: m.To}, Refused: []string{m.ID}, FileLost: true})
	case errors.Is(err, mailbox.ErrNoInbox) && m.Type.Traits().Receipt:
		return in.post(ctx, h.name, letter{From: card{ID: m.To}, Refused: []string{m.ID}})
	case errors.Is(err, mailbox.ErrNoInbox):
		return nil
	case err != nil || !m.Type.Traits().Receipt:
		return err
	}
	defer in.out.schedule(from.route, receipts)
	return in.Dir.Explain(statedir.Touch(in.owedPath(from.ID, m.To, m.ID)))
}

func (in *inbound) deliver(ctx context.Context, from *standIn, m *mailbox.Message) error {
	to, _ := in.registry.Get(m.To)
	box := boxOf(in.Dir, from.Session)
	switch {
	case to != nil && (!to.Kind.Traits().Local || to.Unstarted), to == nil && m.Type == mailbox.Ping:
		return mailbox.ErrNoInbox
	case m.Type == mailbox.Ping && m.Content == mailbox.PingDisconnected:
		_, err := in.registry.Disconnect(from.ID, to.ID)
		return err
	case m.Type == mailbox.Ping:
		if isNew, err := in.registry.Connect(from.Session, to); err != nil || !isNew || to.Kind.Traits().Ours {
			return err
		}
	case m.Type == mailbox.SessionEnded:
		// Ending the stand-in tells those who are still connected, and nobody is told twice.
		if err := box.Import(ctx, m); err != nil {
			return err
		}
		_, err := in.registry.Disconnect(from.ID, m.To)
		return err
	}
	return box.Import(ctx, m)
}
