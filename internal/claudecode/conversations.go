package claudecode

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/google/uuid"

	"session-bridge/internal/statedir"
)

const (
	maxSaved = 50
	// longestFolderName is where the client cuts the name of a project's folder, and adds a hash.
	longestFolderName = 200
)

// SavedConversation is a conversation that can be resumed.
type SavedConversation struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated"`
}

// Conversations returns a folder's latest conversations, from whichever client, newest
// first. The client has no command for this, so it reads the transcripts.
func Conversations(configDir, folder string) []SavedConversation {
	var all []SavedConversation
	paths := transcripts(configDir, folder)
	for id, path := range paths {
		all = append(all, SavedConversation{ID: id, Updated: statedir.ModTime(path)})
	}
	slices.SortFunc(all, func(a, b SavedConversation) int { return b.Updated.Compare(a.Updated) })
	listed := []SavedConversation{}
	for _, saved := range all {
		if about := readOutline(paths[saved.ID]); about.folder == folder && about.title != "" {
			saved.Title = about.title
			if listed = append(listed, saved); len(listed) == maxSaved {
				break
			}
		}
	}
	return listed
}

// WithTurns returns those of the conversations that have something to ask about, the last of them first.
// They may have begun in any folder.
func WithTurns(configDir string, ids []string) []SavedConversation {
	found := []SavedConversation{}
	projects := statedir.Names(filepath.Join(configDir, "projects"))
	for _, id := range slices.Backward(ids) {
		if !statedir.SafeName(id) || slices.ContainsFunc(found, func(c SavedConversation) bool { return c.ID == id }) {
			continue
		}
		for _, project := range projects {
			path := filepath.Join(configDir, "projects", project, id+".jsonl")
			if about := readOutline(path); about.hasTurns {
				found = append(found, SavedConversation{ID: id, Title: about.title, Updated: statedir.ModTime(path)})
				break
			}
		}
	}
	return found
}

// transcripts gives the path of each of a folder's conversations, by its id.
func transcripts(configDir, folder string) map[string]string {
	paths := map[string]string{}
	for _, project := range projectFolders(configDir, folder) {
		for _, name := range statedir.Names(project) {
			if id, ok := strings.CutSuffix(name, ".jsonl"); ok && uuid.Validate(id) == nil {
				paths[id] = filepath.Join(project, name)
			}
		}
	}
	return paths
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
