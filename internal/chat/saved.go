package chat

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/google/uuid"

	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

const (
	maxSaved = 50
	// sampleSize is how much of each end of a transcript is read. Titles are appended.
	sampleSize = 512 << 10
	// longestFolderName is where the client cuts the name of a project's folder, and adds a hash.
	longestFolderName = 200
)

// Saved is a conversation that can be resumed.
type Saved struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated"`
}

// List returns a folder's latest conversations, from whichever client, newest
// first. The client has no command for this, so it reads the transcripts.
func List(configDir, folder string) []Saved {
	var all []Saved
	paths := map[string]string{}
	for _, project := range projectFolders(configDir, folder) {
		for _, name := range statedir.Names(project) {
			if id, ok := strings.CutSuffix(name, ".jsonl"); ok && uuid.Validate(id) == nil {
				paths[id] = filepath.Join(project, name)
				all = append(all, Saved{ID: id, Updated: statedir.ModTime(paths[id])})
			}
		}
	}
	slices.SortFunc(all, func(a, b Saved) int { return b.Updated.Compare(a.Updated) })
	listed := []Saved{}
	for _, saved := range all {
		if saved.Title = titleOf(paths[saved.ID], folder); saved.Title != "" {
			if listed = append(listed, saved); len(listed) == maxSaved {
				break
			}
		}
	}
	return listed
}

// projectFolders may include that of another folder whose name differs only in punctuation.
func projectFolders(configDir, folder string) (found []string) {
	var name []byte
	for _, unit := range utf16.Encode([]rune(folder)) {
		if r := rune(unit); !statedir.NameRune(r) || r == '.' || r == '_' {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	pattern := string(name)
	if len(name) > longestFolderName {
		pattern = pattern[:longestFolderName] + "*"
	}
	for _, candidate := range statedir.Names(filepath.Join(configDir, "projects")) {
		if matches, _ := filepath.Match(pattern, candidate); matches {
			found = append(found, filepath.Join(configDir, "projects", candidate))
		}
	}
	return found
}

// entry is a line of a transcript.
type entry struct {
	Type, Cwd, CustomTitle, AITitle string
	IsMeta                          bool
	Message                         struct{ Content json.RawMessage }
}

// titleOf returns "" for a conversation without a prompt, or one that began in another folder.
func titleOf(path, folder string) string {
	file, err := statedir.Open(path, os.O_RDONLY)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	var began, chosen, generated, prompt string
	for _, offset := range []int64{0, max(sampleSize, size-sampleSize)} {
		for e := range jsonLines[entry](io.NewSectionReader(file, offset, sampleSize)) {
			began, chosen, generated = cmp.Or(began, e.Cwd), cmp.Or(e.CustomTitle, chosen), cmp.Or(e.AITitle, generated)
			if prompt == "" && e.Type == "user" && !e.IsMeta {
				prompt = e.prompt()
			}
		}
	}
	if began != folder {
		return ""
	}
	return text.Excerpt(strings.Join(strings.Fields(cmp.Or(chosen, generated, prompt)), " "), 100)
}

// prompt is what the user typed, or "" for a tool's result or the client's own markup.
func (e *entry) prompt() (typed string) {
	var blocks []struct{ Text string }
	if json.Unmarshal(e.Message.Content, &typed) != nil && json.Unmarshal(e.Message.Content, &blocks) == nil && len(blocks) > 0 {
		typed = blocks[len(blocks)-1].Text
	}
	if strings.HasPrefix(typed, "<") {
		return ""
	}
	return typed
}
