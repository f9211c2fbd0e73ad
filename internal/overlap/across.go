package overlap

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"session-bridge/internal/agent"
	"session-bridge/internal/git"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

// This file checks files that Me has just changed against the other worktrees. Most edits meet no peer's change, so that
// is ruled out first, with one git process for all peers.

// checkAcross merges the files, or for nil all, with each peer's version of them, and says what is new.
func (t *Tracker) checkAcross(ctx context.Context, root string, files []string, reply *agent.Reply) (err error) {
	mine := t.checkout(root)
	whole := files == nil || len(files) > mostPathspecs
	if files = slices.DeleteFunc(distinct(files), mine.secret); !whole && len(files) == 0 {
		return nil
	}
	peers := slices.DeleteFunc(t.family(root), func(c *checkout) bool { return c == mine || len(t.withoutMe(c.sessions)) == 0 })
	if len(peers) == 0 {
		return nil
	} else if mine.head, err = merge.Head(ctx, root); err != nil {
		return err
	}
	known := t.readHistory()
	defer t.writeHistory(known)
	var comparisons []*comparison
	for _, peer := range peers {
		if peer.head, err = merge.Head(ctx, peer.root); err == nil {
			comparisons = append(comparisons, &comparison{sides: [2]*checkout{mine, peer}, bases: known.Bases[mine.head+" "+peer.head]})
		}
	}
	findBases(ctx, comparisons)
	known.keep(comparisons)
	comparisons = slices.DeleteFunc(comparisons, func(c *comparison) bool { return c.err != nil })
	if !whole {
		if comparisons, err = t.narrow(ctx, comparisons, files, known); err != nil {
			return err
		}
	}
	t.compare(ctx, comparisons)
	t.tell(t.store(ctx, comparisons, true), reply)
	var failures []error
	for _, c := range comparisons {
		failures = append(failures, c.err)
	}
	return errors.Join(failures...)
}

// narrow leaves out the peers that can't have touched the files. It limits the others to those files, unless a rename or
// a deletion may be in play.
func (t *Tracker) narrow(ctx context.Context, comparisons []*comparison, files []string, known *history) ([]*comparison, error) {
	if len(comparisons) == 0 {
		return nil, nil
	}
	mine := comparisons[0].sides[0]
	var names []string
	for _, c := range comparisons {
		for _, base := range c.bases {
			for _, file := range files {
				for path := file; path != "."; path = filepath.Dir(path) {
					names = append(names, base+":"+path)
				}
			}
		}
	}
	objects, err := merge.Objects(ctx, git.ForObjects(mine.root), false, names)
	if err != nil {
		return nil, err
	}
	look := look{t, known, objects}
	var narrowed []*comparison
	for _, c := range comparisons {
		whole := false
		for _, file := range files {
			switch need, err := look.needOf(ctx, c, file); {
			case err != nil:
				return nil, err
			case need == needsWhole:
				whole = true
			case need == needsFile:
				c.files = append(c.files, file)
			}
		}
		if whole {
			c.files = nil
		}
		if whole || c.files != nil {
			narrowed = append(narrowed, c)
		}
	}
	return narrowed, nil
}

// need is what must be merged to know whether a file conflicts.
type need int

const (
	needsNothing need = iota
	needsFile
	needsWhole
)

// look compares peers' files on disk with those of the merge bases.
type look struct {
	*Tracker
	known   *history
	objects map[string]merge.Object
}

func (l look) needOf(ctx context.Context, c *comparison, file string) (need, error) {
	mine, peer := c.sides[0], c.sides[1]
	touched, inBases := false, true
	for _, base := range c.bases {
		touched = touched || l.differs(peer, base, file)
		inBases = inBases && l.objects[base+":"+file].Type == "blob"
	}
	// A change that is only staged is not on disk, and a conflict that has gone must leave the record.
	touched = touched || slices.ContainsFunc(peer.sessions, func(s Session) bool { return l.record(s.ID).Claims[peer.root][file] != nil })
	for _, known := range l.record(l.Me).Conflicts {
		if known.Root == mine.root && known.PeerRoot == peer.root && (known.File == file || known.Why != merge.SameLines && !touched && !inBases) {
			if touched = true; known.Why != merge.SameLines && known.Why != merge.BothAdded && known.Why != merge.Binary {
				return needsWhole, nil
			}
		}
	}
	// Me may have moved a folder to which the peer has added.
	if inBases && !isPlainFile(mine.root, file) && !holdsFile(filepath.Dir(filepath.Join(mine.root, file))) {
		return needsWhole, nil
	} else if !inBases {
		if renamed, err := l.mayBeRenamed(ctx, c, file); renamed || err != nil {
			return needsWhole, err
		}
	}
	switch {
	case !touched:
		return needsNothing, nil
	case isPlainFile(mine.root, file) && isPlainFile(peer.root, file):
		return needsFile, nil
	}
	return needsWhole, nil
}

// differs reports whether a peer's file on disk may differ from a base's. For a new file its folders count too, since
// the peer may have moved one, or put a file in its place.
func (l look) differs(peer *checkout, base, file string) bool {
	if object := l.objects[base+":"+file]; object.Type != "" {
		return blobID(filepath.Join(peer.root, file), len(object.ID)) != object.ID
	} else if statedir.Exists(filepath.Join(peer.root, file)) {
		return true
	}
	for folder := filepath.Dir(file); folder != "."; folder = filepath.Dir(folder) {
		info, err := os.Lstat(filepath.Join(peer.root, folder))
		if err == nil && !info.IsDir() {
			return true
		} else if kind := l.objects[base+":"+folder].Type; kind != "" {
			return kind != "tree" || err != nil || !holdsFile(filepath.Join(peer.root, folder))
		}
	}
	return false
}

// holdsFile reports whether a folder is there for git. Moving its files away can leave an empty one.
func holdsFile(folder string) bool {
	found := false
	_ = filepath.WalkDir(folder, func(_ string, entry os.DirEntry, err error) error {
		if found = err == nil && !entry.IsDir(); found {
			return filepath.SkipAll
		}
		return nil
	})
	return found
}

// mayBeRenamed reports whether a file that the base lacks may be one of its files, moved by Me and changed by the peer.
func (l look) mayBeRenamed(ctx context.Context, c *comparison, file string) (bool, error) {
	mine, peer := c.sides[0], c.sides[1]
	sources := []string{file}
	for _, s := range mine.sessions {
		for deleted, claim := range l.record(s.ID).Claims[mine.root] {
			if claim.Changed == 0 {
				sources = append(sources, deleted)
			}
		}
	}
	if len(sources) > mostPathspecs {
		return true, nil
	}
	for _, base := range c.bases {
		renames, err := l.known.renames(ctx, mine, base)
		if err != nil {
			return false, err
		}
		var names, unread []string
		for _, source := range sources {
			for _, name := range []string{source, renames[source]} {
				if _, read := l.objects[base+":"+name]; name != "" && name != file && !read {
					unread = append(unread, base+":"+name)
				}
				if name != "" && name != file {
					names = append(names, name)
				}
			}
		}
		objects, err := merge.Objects(ctx, git.ForObjects(mine.root), false, unread)
		maps.Copy(l.objects, objects)
		if err != nil || slices.ContainsFunc(names, func(name string) bool { return !peer.secret(name) && l.differs(peer, base, name) }) {
			return true, err
		}
	}
	return false, nil
}

func isPlainFile(root, file string) bool {
	info, err := os.Lstat(filepath.Join(root, file))
	return err == nil && info.Mode().IsRegular()
}

// blobID is the id that git gives a plain file's bytes, with the hash whose ids have that length. It is "" for any other.
func blobID(path string, length int) string {
	data, err := statedir.ReadFile(path, merge.MaxFileSize)
	if err != nil {
		return ""
	}
	hash := sha1.New()
	if length == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00%s", len(data), data)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// history is what git has said about commits, which never changes. Only that about the present heads is kept.
type history struct {
	// Bases are by both heads.
	Bases map[string][]string `json:"bases"`
	// Renames are by a base and a head, and lead from a file's name to its former one.
	Renames map[string]map[string]string `json:"renames"`

	changed bool
}

func (t *Tracker) historyPath() string { return t.Dir.Session(t.Me, "commits.json") }

func (t *Tracker) readHistory() *history {
	var known history
	if statedir.ReadJSON(t.historyPath(), &known) != nil || known.Renames == nil {
		return &history{Renames: map[string]map[string]string{}}
	}
	return &known
}

func (t *Tracker) writeHistory(known *history) {
	if data, err := json.Marshal(known); err == nil && known.changed {
		trace.Dropped("recording merge bases", t.replace(t.historyPath(), data), "session", t.Me)
	}
}

// keep replaces the bases with those of the comparisons.
func (h *history) keep(comparisons []*comparison) {
	bases, spans := map[string][]string{}, map[string]bool{}
	for _, c := range comparisons {
		if c.err == nil || errors.Is(c.err, errUnrelated) {
			bases[c.sides[0].head+" "+c.sides[1].head] = append([]string{}, c.bases...)
		}
		for _, base := range c.bases {
			spans[base+" "+c.sides[0].head] = true
		}
	}
	maps.DeleteFunc(h.Renames, func(span string, _ map[string]string) bool { return !spans[span] })
	h.Bases, h.changed = bases, !maps.EqualFunc(bases, h.Bases, slices.Equal)
}

func (h *history) renames(ctx context.Context, c *checkout, base string) (map[string]string, error) {
	span := base + " " + c.head
	if base == c.head || h.Renames[span] != nil {
		return h.Renames[span], nil
	}
	diffs, err := merge.Diffs(ctx, git.ForObjects(c.root), true, [2]string{base, c.head})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(diffs[0].From, func(name, former string) bool { return name == former })
	h.Renames[span], h.changed = diffs[0].From, true
	return h.Renames[span], nil
}
