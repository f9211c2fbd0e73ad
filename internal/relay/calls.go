package relay

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Call is a tool call between sessions of two hosts. It is a plain NATS request: nothing stores it.
type Call struct {
	// From is the caller's name, with its host once it has crossed.
	From      string          `json:"from"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

type callRequest struct {
	Format int    `json:"format"`
	To     string `json:"to"`
	Call
	// TimeoutMS stands for the deadline, since clocks differ.
	TimeoutMS int64 `json:"timeoutMs"`
}

type callResponse struct {
	Format int             `json:"format"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *fault.Error    `json:"error,omitempty"`
}

const (
	maxCallTime = 5 * time.Minute
	// maxCalls is how many calls from other hosts run at once. Further ones wait.
	maxCalls = 16
	// returnTime lets the other host's own timeout, which says more, arrive before ours.
	returnTime = time.Second
)

// sendCall sends a call to a session of another host, within ctx's deadline.
func (l *link) sendCall(ctx context.Context, to peers.Address, call Call) (json.RawMessage, error) {
	deadline, _ := ctx.Deadline()
	left := time.Until(deadline)
	request, err := l.pack(ctx, callSubject(l.Host, to.Host), callRequest{wireFormat, to.ID, call, max(left-returnTime, left/2).Milliseconds()})
	var reply *nats.Msg
	if err == nil {
		reply, err = l.request(ctx, request)
	}
	var data []byte
	if err == nil {
		defer l.discard(ctx, reply.Header)
		data, err = l.unpack(ctx, reply.Header, reply.Data)
	}
	var response callResponse
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fault.New(fault.Timeout, "the host %s did not answer in time", to.Host).WithHint("Try again, or ask with mesh_ask.")
	case err != nil:
		return nil, fault.New(fault.PeerAway, "the host %s can't be reached (%v)", to.Host, err).WithHint("`bridge doctor` checks the relay, here and there.")
	}
	if err := decode(data, &response, &response.Format); err != nil {
		return nil, fault.New(fault.Failed, "the answer of the host %s can't be read: %s", to.Host, text.Excerpt(err.Error(), 300)).WithHint("Run the same release of bridge on both hosts.")
	} else if said := response.Error; said != nil {
		if !statedir.SafeName(string(said.Code)) {
			said.Code = fault.Failed
		}
		return nil, fault.New(said.Code, "%s", text.ForModel(text.Excerpt(said.Message, 1000))).WithHint("Its host says: %s", text.ForModel(text.Excerpt(said.Hint, 500)))
	}
	return response.Result, nil
}

// serveCalls answers other hosts' calls until the link ends.
func (l *link) serveCalls(ctx context.Context) error {
	requests := make(chan *nats.Msg)
	_, err := l.conn.Subscribe(callSubject("*", l.Host), func(request *nats.Msg) {
		select {
		case requests <- request:
		case <-ctx.Done():
		}
	})
	// That subscription waits while every worker is busy, which is when a cancellation matters most.
	if err == nil {
		_, err = l.conn.Subscribe(callSubject("*", l.Host), l.cancellations.notice)
	}
	for range maxCalls {
		l.running.Go(func() {
			for ctx.Err() == nil {
				select {
				case request := <-requests:
					l.answer(ctx, request)
				case <-ctx.Done():
				}
			}
		})
	}
	return err
}

func (l *link) answer(ctx context.Context, request *nats.Msg) {
	host, valid := senderOf(request.Subject)
	// A caller must not choose where this host publishes.
	if !valid || !strings.HasPrefix(request.Reply, replyPrefix(host)+".") {
		return
	}
	response := callResponse{Format: wireFormat}
	var err error
	if response.Result, err = l.runCall(ctx, host, request); ctx.Err() != nil {
		return
	} else if err != nil {
		response.Error = fault.From(err)
	}
	if reply, err := l.pack(ctx, request.Reply, response); err == nil {
		_ = l.conn.PublishMsg(reply)
	}
}

func (l *link) runCall(ctx context.Context, host string, msg *nats.Msg) (json.RawMessage, error) {
	var request callRequest
	data, err := l.unpack(ctx, msg.Header, msg.Data)
	if err == nil {
		l.discard(ctx, msg.Header)
		err = decode(data, &request, &request.Format)
	}
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "the call can't be read: %w", err).WithHint("Run the same release of bridge on both hosts.")
	}
	session, err := l.registry.Get(request.To)
	if err != nil || !session.Kind.Traits().Local || session.Unstarted {
		return nil, fault.New(fault.PeerAway, "the session has stopped").WithHint("`bridge peers` (mesh_peers) shows who is here.")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(min(request.TimeoutMS, maxCallTime.Milliseconds()))*time.Millisecond)
	defer cancel()
	defer l.cancellations.watch(msg, cancel)()
	request.From = peers.FitName(request.From) + "@" + host
	return l.callLocal(ctx, session, request.Call)
}
