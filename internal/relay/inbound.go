package relay

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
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
	held    heldLetters
}

// openInbound replaces this host's consumer. The old one would hold back what
// it had handed to a relay that died, and let later letters overtake that.
func openInbound(ctx context.Context, l *link, out *outbound) (*inbound, error) {
	if err := l.js.DeleteConsumer(ctx, mailStream, l.Host); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, err
	}
	consumer, err := l.js.CreateConsumer(ctx, mailStream, jetstream.ConsumerConfig{
		Durable: l.Host, FilterSubject: mailSubject("*", l.Host), InactiveThreshold: time.Hour,
		// A held letter stays unacknowledged, and must neither come twice nor keep others back.
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: keepFor, MaxAckPending: 2 * MaxHeldLetters,
	})
	if err != nil {
		return nil, err
	}
	in := &inbound{link: l, out: out, hosts: map[string]*host{}, consumer: consumer, letters: make(chan jetstream.Msg)}
	in.held.lanes = map[lane][]jetstream.Msg{}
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
			err = in.applyPresence(ctx, update, true)
		case <-everySecond.C:
			if len(updates) == 0 {
				in.dropSilentHosts()
			}
			err = in.retryHeld(ctx)
		case <-hourly.C:
			in.postponeAllExpiry()
			in.Mesh.Sweep(ctx)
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
		case <-time.After(requestTimeout):
			err = errors.New("the server holds mail that it does not hand over")
		}
	}
	return err
}

// receive takes the next letter from the server, and holds it if it can't be delivered yet.
func (in *inbound) receive(ctx context.Context, msg jetstream.Msg) error {
	meta, err := msg.Metadata()
	if err != nil {
		return err
	} else if in.handled++; meta.Sequence.Consumer != in.handled {
		return errors.New("a letter was lost on its way from the server")
	}
	err = in.handle(ctx, msg)
	if failure, ok := errors.AsType[*undelivered](err); ok {
		return in.hold(msg, failure)
	}
	return err
}

// handle acknowledges a letter only once its effects are on disk.
func (in *inbound) handle(ctx context.Context, msg jetstream.Msg) error {
	data, err := in.unpack(ctx, msg.Headers(), msg.Data())
	switch {
	case err == nil:
		err = in.admit(ctx, msg, data)
	case in.discarded(ctx, msg.Headers()):
		return msg.Ack()
	case errors.Is(err, errBadParcel), ctx.Err() == nil && in.givesUpOn(msg.Headers().Get(parcelHeader)):
		err = in.quarantine(msg.Subject(), nil, err)
	}
	if err != nil {
		return err
	}
	delete(in.failedFetches, msg.Headers().Get(parcelHeader))
	defer in.discard(ctx, msg.Headers())
	return msg.Ack()
}

// givesUpOn counts a failure to fetch a parcel over a connection that holds.
func (in *inbound) givesUpOn(parcel string) bool {
	const maxFetches = 3
	in.failedFetches[parcel]++
	return in.failedFetches[parcel] >= maxFetches
}
