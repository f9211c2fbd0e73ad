package relay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// inbound applies other hosts' letters and presence to the state folder, from one goroutine.
type inbound struct {
	*link
	out      *outbound
	hosts    map[string]*host
	consumer jetstream.Consumer
	letters  chan jetstream.Msg
	// handled is the consumer's number for the last letter that has been dealt with.
	handled uint64
}

// openInbound replaces this host's consumer. The old one would hold back what
// it had handed to a relay that died, and let later letters overtake that.
func openInbound(ctx context.Context, l *link, out *outbound) (*inbound, error) {
	if err := l.js.DeleteConsumer(ctx, mailStream, l.Host); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, err
	}
	consumer, err := l.js.CreateConsumer(ctx, mailStream, jetstream.ConsumerConfig{
		Durable: l.Host, FilterSubject: mailSubject("*", l.Host), AckPolicy: jetstream.AckExplicitPolicy, AckWait: time.Hour, InactiveThreshold: time.Hour,
	})
	if err != nil {
		return nil, err
	}
	in := &inbound{link: l, out: out, hosts: map[string]*host{}, consumer: consumer, letters: make(chan jetstream.Msg)}
	in.loadStandIns(ctx)
	return in, nil
}

func (in *inbound) run(ctx context.Context) error {
	defer in.releaseHosts()
	updates, err := in.watchPresence(ctx)
	if err != nil {
		return err
	}
	// This host's first presence makes the others renew theirs, so it follows the watch.
	in.running.Go(func() { in.fail(in.out.run(ctx)) })
	consuming, err := in.consumer.Consume(func(msg jetstream.Msg) {
		select {
		case in.letters <- msg:
		case <-ctx.Done():
		}
	}, jetstream.PullMaxMessages(32), jetstream.ConsumeErrHandler(func(_ jetstream.ConsumeContext, err error) { in.fail(err) }))
	if err != nil {
		return err
	}
	defer consuming.Stop()
	everySecond, hourly := time.NewTicker(time.Second), time.NewTicker(time.Hour)
	defer everySecond.Stop()
	defer hourly.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case msg := <-in.letters:
			err = in.receive(ctx, msg)
		case update, open := <-updates:
			if !open {
				return errors.New("the watch on presence has ended")
			}
			err = in.hear(ctx, update, true)
		case <-everySecond.C:
			if len(updates) == 0 {
				in.dropSilentHosts()
			}
		case <-hourly.C:
			in.keepStandIns()
			in.Local.Sweep(ctx)
		}
	}
	return err
}

// catchUp deals with every letter that the stream holds for this host now.
func (in *inbound) catchUp(ctx context.Context) error {
	info, err := in.consumer.Info(ctx)
	for err == nil && in.handled < info.Delivered.Consumer+info.NumPending {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case msg := <-in.letters:
			err = in.receive(ctx, msg)
		case <-time.After(patience):
			err = errors.New("the server holds mail that it does not hand over")
		}
	}
	return err
}

// mostFetches is how often a parcel may fail on a connection that holds, before its letter is set aside.
const mostFetches = 3

// receive acknowledges a letter only once its effects are on disk.
func (in *inbound) receive(ctx context.Context, msg jetstream.Msg) error {
	meta, err := msg.Metadata()
	if err != nil {
		return err
	} else if in.handled++; meta.Sequence.Consumer != in.handled {
		return errors.New("a letter was lost on its way from the server")
	}
	data, err := in.unpack(ctx, msg.Headers(), msg.Data())
	if err != nil && !errors.Is(err, errBadParcel) {
		if parcel := msg.Headers().Get(parcelHeader); ctx.Err() != nil {
			return err
		} else if in.failedFetches[parcel]++; in.failedFetches[parcel] < mostFetches {
			return err
		}
	}
	var l letter
	var m *mailbox.Message
	host, valid := senderOf(msg.Subject())
	if !valid || host == in.Host {
		err = errors.New("its subject names no other host")
	} else if err == nil {
		l, m, err = parseLetter(data)
	}
	if err == nil && m != nil && !in.host(host).hasRoomFor(l.From.ID) {
		err = fmt.Errorf("its host has over %d sessions", maxSessions)
	}
	if err != nil {
		err = in.setAside(host, data, err)
	} else {
		err = in.apply(ctx, in.host(host), l, m)
	}
	if err == nil {
		if err = msg.Ack(); err == nil {
			in.discard(ctx, msg.Headers())
		}
	}
	return err
}

// setAside keeps the start of a letter that can't be delivered, where `bridge doctor` finds it.
func (in *inbound) setAside(host string, data []byte, why error) error {
	reason := fmt.Sprintf("a letter from the host %s was refused: %s", text.Excerpt(host, 64), text.Excerpt(why.Error(), 300))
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
		return nil // Ending its stand-in has said all that these could.
	case m == nil:
		return in.applyReceipts(ctx, from, l)
	case from == nil:
		if from, err = in.saveStandIn(ctx, h, l.From); err != nil {
			return err
		}
	}
	from.wrote = l.At
	m.From, m.Metadata.FromName, m.Metadata.FromHost, m.Metadata.FromProject = from.ID, from.Name, h.name, text.Line(from.ProjectName)
	err = in.deliver(ctx, from, m)
	switch {
	case errors.Is(err, mailbox.ErrNoInbox) && wantsReceipt(m):
		return in.post(ctx, h.name, letter{From: card{ID: m.To}, Refused: []string{m.ID}})
	case errors.Is(err, mailbox.ErrNoInbox):
		return nil
	case err != nil || !wantsReceipt(m):
		return err
	}
	defer in.out.ask(from.route, receipts)
	return in.Dir.Explain(statedir.Touch(in.owedPath(from.ID, m.To, m.ID)))
}

func (in *inbound) deliver(ctx context.Context, from *standIn, m *mailbox.Message) error {
	to, _ := in.registry.Get(m.To)
	box := boxOf(in.Dir, from.Session)
	switch {
	case to != nil && to.Kind == peers.Remote, to == nil && m.Type == mailbox.Ping:
		return mailbox.ErrNoInbox
	case m.Type == mailbox.Ping && m.Content == mailbox.PingDisconnected:
		_, err := in.registry.Disconnect(from.ID, to.ID)
		return err
	case m.Type == mailbox.Ping:
		if isNew, err := in.registry.Connect(from.Session, to); err != nil || !isNew || to.Kind != peers.Foreign {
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
