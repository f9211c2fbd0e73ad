package tree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxFiles bounds the work where the workspace is no project, but a home folder.
const maxFiles = 200_000

// Change is the latest thing that happened to a file.
type Change struct {
	Path string
	// At is when the file's content or name last changed.
	At time.Time
	// New and Gone compare with the Mark that was asked about.
	New, Gone bool
}

// Mark is a moment in a Tracker's life. Since the zero Mark, every file is new.
type Mark int

type file struct {
	at            time.Time
	size          int64
	gone          bool
	born, changed Mark
}

type folder struct {
	files   map[string]*file
	folders map[string]bool
}

// Tracker knows which files of a workspace have changed. It works only when
// asked, and then sees every write that has returned: a language server must not
// be asked about the disk of a moment ago. It is safe for concurrent use.
type Tracker struct {
	roots []string

	mu       sync.Mutex
	folders  map[string]*folder
	count    int
	mark     Mark
	hints    *hints
	nextScan time.Time
}

// NewTracker tracks the roots. With poll, every Refresh looks at every file.
func NewTracker(roots []string, poll bool) *Tracker {
	t := &Tracker{roots: roots, folders: map[string]*folder{}}
	if !poll {
		t.hints = newHints()
	}
	return t
}

// Close releases the system's watches.
func (t *Tracker) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hints.close()
}

// Refresh catches up with the disk.
func (t *Tracker) Refresh(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	pass := scan{Tracker: t, ctx: ctx, now: t.mark + 1}
	var reliable bool
	pass.touched, reliable = t.hints.drain()
	if start := time.Now(); !reliable || start.After(t.nextScan) {
		for _, root := range t.roots {
			pass.folder(root, true)
		}
		// Shared mounts give no events, so hints only ever stretch the time between scans.
		t.nextScan = time.Now().Add(max(time.Second, 100*time.Since(start)))
	} else {
		parents := map[string]bool{}
		for path := range pass.touched {
			if parent := filepath.Dir(path); !parents[parent] && t.folders[parent] != nil {
				parents[parent] = true
				pass.folder(parent, false)
			}
		}
	}
	if ctx.Err() != nil {
		t.nextScan = time.Time{}
	}
	return ctx.Err()
}

// Since lists what had changed after mark by the last Refresh, newest first, and gives the mark to ask about next.
func (t *Tracker) Since(mark Mark) (changes []Change, next Mark) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if mark == t.mark {
		return nil, mark
	}
	for path, folder := range t.folders {
		for name, f := range folder.files {
			if f.changed > mark && (!f.gone || mark > 0) {
				changes = append(changes, Change{Path: filepath.Join(path, name), At: f.at, New: f.born > mark, Gone: f.gone})
			}
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(b.At.Compare(a.At), strings.Compare(a.Path, b.Path)) })
	return changes, t.mark
}

// Now is the mark of the last Refresh.
func (t *Tracker) Now() Mark {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.mark
}

// Tracks reports whether Since would tell of a change to the file.
func (t *Tracker) Tracks(path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.folders[filepath.Dir(path)] != nil
}

// scan is one Refresh.
type scan struct {
	*Tracker
	ctx context.Context
	now Mark
	// touched are the paths that the system named. They count as changed even if their times can't show it.
	touched map[string]bool
}

func (s *scan) folder(path string, deep bool) {
	if s.ctx.Err() != nil {
		return
	}
	known := s.folders[path]
	if known == nil {
		known = &folder{files: map[string]*file{}, folders: map[string]bool{}}
		s.folders[path] = known
	}
	s.hints.watch(path)
	entries, _ := os.ReadDir(path)
	if !slices.Contains(s.roots, path) && otherWorktree(path, entries) {
		entries = nil
	}
	files, folders := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		name := entry.Name()
		inner := filepath.Join(path, name)
		if entry.IsDir() && !bulky(name, entries) && (known.folders[name] || s.count < maxFiles) {
			folders[name] = true
			if deep || !known.folders[name] || s.touched[inner] {
				s.folder(inner, true)
			}
		} else if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files[name] = true
			s.file(known, info, s.touched[inner])
		}
	}
	s.forget(path, files, folders)
}

func (s *scan) file(in *folder, info os.FileInfo, touched bool) {
	f := in.files[info.Name()]
	if f == nil || f.gone {
		f = &file{born: s.now}
		in.files[info.Name()] = f
		s.count++
	}
	if at := changeTime(info); touched || !at.Equal(f.at) || info.Size() != f.size {
		f.at, f.size, f.changed, s.mark = at, info.Size(), s.now, s.now
	}
}

// forget marks as gone whatever the folder had beside these files and folders.
func (s *scan) forget(path string, files, folders map[string]bool) {
	known := s.folders[path]
	if known == nil {
		return
	}
	for name, f := range known.files {
		if !files[name] && !f.gone {
			f.gone, f.at, f.changed, s.mark = true, time.Now(), s.now, s.now
			s.count--
		}
	}
	for name := range known.folders {
		if !folders[name] {
			s.forget(filepath.Join(path, name), nil, nil)
		}
	}
	known.folders = folders
}

// bulky names folders of dependencies and caches. Other ignored folders are
// tracked, since generated code lies in them.
func bulky(name string, beside []os.DirEntry) bool {
	built := name == "target" && (has(beside, "Cargo.toml") || has(beside, "pom.xml"))
	return built || name[0] == '.' || name == "node_modules" || name == "__pycache__" || name == "site-packages"
}

// Recent picks the few wanted files that have changed so lately that another
// program's watcher may not know yet. The changes are newest first.
func Recent(changes []Change, wanted func(path string) bool) []string {
	const lately, few = 5 * time.Second, 50
	paths := []string{}
	for _, change := range changes {
		if time.Since(change.At) > lately || len(paths) == few {
			break
		} else if !change.Gone && wanted(change.Path) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}
