package claudecode

import (
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"os"
	"strings"

	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

const (
	// sampleSize is how much of each end of a transcript is read for its title. Titles are appended.
	sampleSize = 512 << 10
	// historySize is how much of its end is read for the latest exchanges.
	historySize  = 16 << 20
	maxExchanges = 50
	// maxQuoted bounds an earlier prompt or reply.
	maxQuoted = 20_000
)

// transcriptEntry is a line of a transcript.
type transcriptEntry struct {
	Type, Cwd, CustomTitle, AITitle       string
	IsMeta, IsSidechain, IsCompactSummary bool
	Message                               struct{ Content json.RawMessage }
}

// entries reads up to head bytes from a transcript's start, and up to tail from its end.
func entries(path string, head, tail int64) iter.Seq[*transcriptEntry] {
	return func(yield func(*transcriptEntry) bool) {
		file, err := statedir.Open(path, os.O_RDONLY)
		if err != nil {
			return
		}
		defer file.Close()
		size, _ := file.Seek(0, io.SeekEnd)
		ends := io.MultiReader(io.NewSectionReader(file, 0, head), io.NewSectionReader(file, max(head, size-tail), tail))
		for line := range text.Lines(ends, 0) {
			if e := decodeLoosely[transcriptEntry](line); e != nil && !yield(e) {
				return
			}
		}
	}
}

// said is the entry's last text, or "" for a tool's call or result and for what the client wrote itself.
func (e *transcriptEntry) said(role string) (words string) {
	if e.Type != role || e.IsMeta || e.IsSidechain || e.IsCompactSummary {
		return ""
	}
	var blocks []struct{ Text string }
	if json.Unmarshal(e.Message.Content, &words) != nil && json.Unmarshal(e.Message.Content, &blocks) == nil && len(blocks) > 0 {
		words = blocks[len(blocks)-1].Text
	}
	if role == "user" && (strings.HasPrefix(words, "<") || strings.HasPrefix(words, "[Request interrupted")) {
		return ""
	}
	return words
}

// titleOf returns "" for a conversation without a prompt, or one that began in another folder.
func titleOf(path, folder string) string {
	var began, chosen, generated, prompt string
	for e := range entries(path, sampleSize, sampleSize) {
		began, chosen, generated = cmp.Or(began, e.Cwd), cmp.Or(e.CustomTitle, chosen), cmp.Or(e.AITitle, generated)
		if prompt == "" {
			prompt = e.said("user")
		}
	}
	if began != folder {
		return ""
	}
	return text.Excerpt(strings.Join(strings.Fields(cmp.Or(chosen, generated, prompt)), " "), 100)
}

// Exchange is a prompt of the user's, and the Markdown of the turn that followed.
type Exchange struct {
	Prompt string `json:"prompt"`
	Reply  string `json:"reply"`
}

// History returns the latest exchanges of one of a folder's conversations, and none if it has no transcript.
func History(configDir, folder, id string) []Exchange {
	history := []Exchange{}
	for e := range entries(transcripts(configDir, folder)[id], 0, historySize) {
		if prompt := e.said("user"); prompt != "" {
			history = append(history, Exchange{Prompt: prompt})
		} else if reply := e.said("assistant"); reply != "" && len(history) > 0 {
			last := &history[len(history)-1]
			last.Reply = strings.TrimPrefix(last.Reply+"\n\n"+reply, "\n\n")
		}
	}
	history = history[max(0, len(history)-maxExchanges):]
	for i, exchange := range history {
		history[i] = Exchange{Prompt: text.Clip(exchange.Prompt, maxQuoted), Reply: text.Clip(exchange.Reply, maxQuoted)}
	}
	return history
}
