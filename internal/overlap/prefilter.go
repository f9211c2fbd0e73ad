package overlap

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"session-bridge/internal/git"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/statedir"
)

// This file decides, mostly without git, which files need a merge.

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
	filter := prefilter{t, known, objects}
	var narrowed []*comparison
	for _, c := range comparisons {
		whole := false
		for _, file := range files {
			switch need, err := filter.needOf(ctx, c, file); {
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

// prefilter compares peers' files on disk with those of the merge bases.
type prefilter struct {
	*Tracker
	known   *history
	objects map[string]merge.Object
}

func (f prefilter) needOf(ctx context.Context, c *comparison, file string) (need, error) {
	mine, peer := c.sides[0], c.sides[1]
	touched, inBases := false, true
	for _, base := range c.bases {
		touched = touched || f.differs(peer, base, file)
		inBases = inBases && f.objects[base+":"+file].Type == "blob"
	}
	// A change that is only staged is not on disk, and a conflict that has gone must leave the record.
	touched = touched || slices.ContainsFunc(peer.sessions, func(s Session) bool { return f.record(s.ID).Claims[peer.root][file] != nil })
	for _, known := range f.record(f.Me).Conflicts {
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
		if renamed, err := f.mayBeRenamed(ctx, c, file); renamed || err != nil {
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
func (f prefilter) differs(peer *checkout, base, file string) bool {
	if object := f.objects[base+":"+file]; object.Type != "" {
		return blobID(filepath.Join(peer.root, file), len(object.ID)) != object.ID
	} else if statedir.Exists(filepath.Join(peer.root, file)) {
		return true
	}
	for folder := filepath.Dir(file); folder != "."; folder = filepath.Dir(folder) {
		info, err := os.Lstat(filepath.Join(peer.root, folder))
		if err == nil && !info.IsDir() {
			return true
		} else if kind := f.objects[base+":"+folder].Type; kind != "" {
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
func (f prefilter) mayBeRenamed(ctx context.Context, c *comparison, file string) (bool, error) {
	mine, peer := c.sides[0], c.sides[1]
	sources := []string{file}
	for _, s := range mine.sessions {
		for deleted, claim := range f.record(s.ID).Claims[mine.root] {
			if claim.Changed == 0 {
				sources = append(sources, deleted)
			}
		}
	}
	if len(sources) > mostPathspecs {
		return true, nil
	}
	for _, base := range c.bases {
		renames, err := f.known.renames(ctx, mine, base)
		if err != nil {
			return false, err
		}
		var names, unread []string
		for _, source := range sources {
			for _, name := range []string{source, renames[source]} {
				if _, read := f.objects[base+":"+name]; name != "" && name != file && !read {
					unread = append(unread, base+":"+name)
				}
				if name != "" && name != file {
					names = append(names, name)
				}
			}
		}
		objects, err := merge.Objects(ctx, git.ForObjects(mine.root), false, unread)
		maps.Copy(f.objects, objects)
		if err != nil || slices.ContainsFunc(names, func(name string) bool { return !peer.secret(name) && f.differs(peer, base, name) }) {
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
