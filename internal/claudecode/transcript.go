package claudecode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"session-bridge/internal/agent"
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
	Message                               struct {
		Model   string
		Content json.RawMessage
	}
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

// text is the entry's last text, or "" for a tool's call or result and for what the client wrote itself.
func (e *transcriptEntry) text(role string) (words string) {
	if e.Type != role || e.IsMeta || e.IsSidechain || e.IsCompactSummary {
		return ""
	}
	var blocks []struct{ Text string }
	if json.Unmarshal(e.Message.Content, &words) != nil && json.Unmarshal(e.Message.Content, &blocks) == nil && len(blocks) > 0 {
		words = blocks[len(blocks)-1].Text
	}
	return words
}

// prompt is what the user typed, unless that was a command. The client puts commands and its notices in tags.
func (e *transcriptEntry) prompt() string {
	if words := e.text("user"); !strings.HasPrefix(words, "<") && !strings.HasPrefix(words, "[Request interrupted") {
		return words
	}
	return ""
}

// ourCommand matches a typed /bridge command, and captures its action.
var ourCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<command-name>/bridge(?::\w+)?</command-name>\s*(?:<command-args>\s*(\w*))?`)
})

// outline is what the two ends of a transcript show.
type outline struct {
	// folder is where the conversation began.
	folder string
	// title is empty if the conversation has neither a name nor a prompt.
	title string
	// hasTurns is false if the model has done no more than run commands such as /bridge start.
	hasTurns bool
}

func readOutline(path string) (found outline) {
	var chosen, generated, prompt string
	settingUp := false
	for e := range entries(path, sampleSize, sampleSize) {
		found.folder = cmp.Or(found.folder, e.Cwd)
		chosen, generated = cmp.Or(e.CustomTitle, chosen), cmp.Or(e.AITitle, generated)
		if prompt != "" {
			continue
		}
		if words := e.text("user"); words != "" && !strings.HasPrefix(words, "[Request interrupted") {
			command := ourCommand().FindStringSubmatch(words)
			settingUp = command != nil && command[1] != "ask" && command[1] != "listen"
		}
		prompt = e.prompt()
		answered := e.Type == "assistant" && e.Message.Model != "<synthetic>" && !settingUp
		found.hasTurns = found.hasTurns || prompt != "" || answered
	}
	found.title = text.Excerpt(strings.Join(strings.Fields(cmp.Or(chosen, generated, prompt)), " "), 100)
	return found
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
		if prompt := e.prompt(); prompt != "" {
			history = append(history, Exchange{Prompt: prompt})
		} else if reply := e.text("assistant"); reply != "" && len(history) > 0 {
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

// evidenceSize is how much of a transcript is searched for a prompt that was written at its end.
const evidenceSize = 8 << 20

// Shown implements agent.TranscriptReader. A prompt that a hook has refused leaves only entries of other types.
func (Agent) Shown(since agent.Position, ids []string) (shown []string, err error) {
	file, err := statedir.Open(since.Path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for line := range text.Lines(io.NewSectionReader(file, since.Offset, evidenceSize), 0) {
		held := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !bytes.Contains(line, []byte(id)) })
		if len(held) == 0 {
			continue
		}
		if e := decodeLoosely[transcriptEntry](line); e != nil && (e.Type == "user" || e.Type == "attachment") {
			shown = append(shown, held...)
		}
	}
	return shown, nil
}
