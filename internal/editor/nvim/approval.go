package nvim

import (
	"context"
	_ "embed" // for approval.lua
	"time"
)

//go:embed approval.lua
var approvalSource string

// Approve shows a question until it is answered or the Window is closed. The
// answer is once, session or refused, and "" if Neovim has no screen. It waits
// out a Neovim that is busy, since its user is there.
func (w *Window) Approve(ctx context.Context, title, detail string) (string, error) {
	if w.conn == nil {
		return "", busy("takes no connections")
	}
	await := func(answer <-chan outcome) (any, error) {
		return w.conn.await(ctx, answer, time.Hour, func() error { return nil })
	}
	info, err := await(w.conn.send("nvim_get_chan_info", 0))
	if err != nil {
		return "", err
	}
	channel, _ := info.(map[string]any)
	ticket, answer := w.conn.expect()
	if shown, err := await(w.conn.send("nvim_exec_lua", approvalSource, []any{channel["id"], ticket, title, detail})); shown != true {
		return "", err
	}
	given, err := await(answer)
	word, _ := given.(string)
	return word, err
}
