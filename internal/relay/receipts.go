package relay

import (
	"context"
	"os"
	"slices"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/statedir"
)

// owedPath has a folder for each recipient, with a mark for each message from the stand-in that no reader has yet.
func (l *link) owedPath(standIn string, parts ...string) string {
	return l.Dir.Session(standIn, append([]string{"owed"}, parts...)...)
}

// sendReceipts tells a route's host which of its session's messages have been delivered. It reports whether more are owed.
func (o *outbound) sendReceipts(ctx context.Context, r *route) (more bool, err error) {
	for _, recipient := range statedir.Names(o.owedPath(r.box.ID)) {
		owed := statedir.Names(o.owedPath(r.box.ID, recipient))
		delivered, concluded := r.box.Fates(ctx, recipient, owed)
		if len(delivered) > 0 {
			if err := o.post(ctx, r.to.Host, letter{From: card{ID: recipient}, Delivered: delivered}); err != nil {
				return true, err
			}
		}
		for _, id := range slices.Concat(delivered, concluded) {
			_ = os.Remove(o.owedPath(r.box.ID, recipient, id))
		}
		more = more || len(delivered)+len(concluded) < len(owed)
	}
	return more, nil
}

// applyReceipts records what a host says became of mail to one of its own sessions.
func (in *inbound) applyReceipts(ctx context.Context, from *standIn, l letter) error {
	box := boxOf(in.Dir, from.Session)
	for _, id := range l.Delivered {
		if err := box.Confirm(ctx, id); err != nil {
			return err
		}
	}
	for _, id := range l.Withdrawn {
		if err := box.ConfirmWithdrawal(ctx, id); err != nil {
			return err
		}
	}
	reason := mailbox.ReasonStopped
	if l.FileLost {
		reason = mailbox.ReasonFileLost
	}
	for _, id := range l.Refused {
		if err := box.Bounce(ctx, id, reason); err != nil {
			return err
		}
	}
	return nil
}

// applyWithdrawal takes a message back for a session on another host, and tells that host if it could.
func (in *inbound) applyWithdrawal(ctx context.Context, h *host, from *standIn, notice *mailbox.Message) error {
	box := boxOf(in.Dir, from.Session)
	m := box.Sent(notice.Metadata.About)
	if m == nil || m.To != notice.To {
		return nil
	}
	if result, err := box.Withdraw(ctx, m); err != nil || result == mailbox.TooLate {
		return err
	}
	return in.post(ctx, h.name, letter{From: card{ID: m.To}, Withdrawn: []string{m.ID}})
}
