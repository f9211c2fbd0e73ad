package relay

import (
	"context"
	"testing"

	"github.com/nats-io/nats.go"
)

func TestACancellationEndsOnlyItsOwnCallAndLeavesNothing(t *testing.T) {
	var c cancellations
	message := func(host, header, id string) *nats.Msg {
		return &nats.Msg{Subject: callSubject(host, "here"), Header: nats.Header{header: {id}}}
	}
	begin := func(host, id string) (context.Context, func()) {
		ctx, cancel := context.WithCancel(t.Context())
		return ctx, c.watch(message(host, callHeader, id), cancel)
	}
	c.notice(message("laptop", cancelHeader, "queued"))
	queued, endQueued := begin("laptop", "queued")
	running, endRunning := begin("laptop", "1")
	other, endOther := begin("build", "1")
	c.notice(message("laptop", cancelHeader, "1"))
	if queued.Err() == nil || running.Err() == nil || other.Err() != nil {
		t.Errorf("the queued call has %v, the running one %v, and another host's %v", queued.Err(), running.Err(), other.Err())
	}
	endQueued()
	endRunning()
	endOther()
	if len(c.running)+len(c.early) > 0 {
		t.Errorf("%v and %v are kept", c.running, c.early)
	}
}
