package statedir

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

const reasonSuffix = ".reason"

// SetAside is a file that could not be read, and was moved out of the way.
type SetAside struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Quarantine moves a session's bad file, or link or folder, out of the way.
func (d Dir) Quarantine(session, path, reason string) (SetAside, error) {
	name := filepath.Base(path)
	target := d.QuarantineFolder(session, time.Now().UTC().Format("20060102T150405.000000000")+"-"+name[max(0, len(name)-100):])
	if err := Move(path, target); err != nil {
		return SetAside{}, err
	}
	return SetAside{target, reason}, d.Write(target+reasonSuffix, []byte(reason+"\n"))
}

// Quarantined lists what has been set aside from a session, or with "" from all.
func (d Dir) Quarantined(session string) []SetAside {
	found := []SetAside{}
	sessions := []string{session}
	if session == "" {
		sessions = Names(d.QuarantineFolder())
	}
	for _, session := range sessions {
		entries, _ := os.ReadDir(d.QuarantineFolder(session))
		for _, entry := range entries {
			if path := d.QuarantineFolder(session, entry.Name()); !strings.HasSuffix(path, reasonSuffix) {
				reason, _ := ReadFile(path+reasonSuffix, 1<<16)
				found = append(found, SetAside{path, strings.TrimSpace(string(reason))})
			}
		}
	}
	return found
}
