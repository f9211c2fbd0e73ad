package claude

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/jobs"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// ConversationsInput is the arguments of claude_conversations.
type ConversationsInput struct {
	Peer string `json:"peer" jsonschema:"The session's name or id"`
}

// Conversations are those of a peer that can be forked, the latest first.
type Conversations []claudecode.SavedConversation

// Listing has a line for each.
func (c Conversations) Listing() (lines string) {
	for _, saved := range c {
		lines += describe(saved) + "\n"
	}
	return lines
}

// Text fences the listing, since the titles are another user's words.
func (c Conversations) Text() string { return text.Fence(c.Listing()) }

func describe(saved claudecode.SavedConversation) string {
	return fmt.Sprintf("%s %q (%s)", saved.ID, saved.Title, saved.Updated.Local().Format("Jan 2 15:04"))
}

// choose returns the conversation whose id starts as given, which for "" is the latest.
func (c Conversations) choose(start string) (claudecode.SavedConversation, error) {
	matches := slices.DeleteFunc(slices.Clone(c), func(saved claudecode.SavedConversation) bool {
		return !strings.HasPrefix(saved.ID, strings.ToLower(start))
	})
	if start == "" || len(matches) == 1 {
		return matches[0], nil
	}
	code := fault.NotFound
	if len(matches) > 1 {
		code = fault.Ambiguous
	}
	err := fault.New(code, "%q names no single conversation of that session", text.Head(start, 60))
	return claudecode.SavedConversation{}, err.WithHint("It has these:\n%s", c.Listing())
}

func (h handlers) conversations(ctx context.Context, _ *tool.Call, in ConversationsInput) (Conversations, error) {
	_, saved, err := h.forkable(ctx, in.Peer)
	return saved, err
}

// forkable returns a peer that allows forks, and at least one of its conversations.
func (h handlers) forkable(ctx context.Context, idOrName string) (*peers.Session, Conversations, error) {
	const askInstead = "Ask the session itself: `bridge ask` (mesh_ask)."
	peer, err := h.mesh(ctx).Peer(idOrName)
	switch {
	case err != nil:
		return nil, nil, err
	case peer.Kind != claudecode.Name || len(peer.AllConversations()) == 0:
		return nil, nil, fault.New(fault.Unsupported, "%s has no Claude Code conversation on this machine to fork", peer.Label()).
			WithHint(askInstead)
	case len(h.mesh(ctx).SharedWith(h.mesh(ctx).Repository(), peer)) == 0:
		return nil, nil, fault.New(fault.Denied, "%s shares nothing, so its conversation can't be forked", peer.Label()).
			WithHint(askInstead)
	}
	saved := h.jobs().Forkable(peer.ConfigDir, peer.AllConversations())
	if len(saved) == 0 {
		return nil, nil, nothingToFork(peer.Name)
	}
	return peer, saved, nil
}

func nothingToFork(peer string) *fault.Error {
	return fault.New(jobs.SessionNotFound, "%s has no saved conversation to fork", peer).
		WithHint("It has had no prompt yet, or it does not save its conversations. Ask the session itself.")
}
