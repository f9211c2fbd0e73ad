package overlap

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"session-bridge/internal/agent"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/statedir"
)

// This file knows which session has changed which file of a checkout.
//
// An edit tool says so. A shell command does not, but a file's change time lies between its start and its end. So the
// times are kept, and whoever next has reason to run `git status` there gives each new change to its command.

// clockLag is how far a file's time can lag behind the clock: a tick of the kernel's.
const clockLag = 10 * time.Millisecond

// claim says that a file holds a session's uncommitted change.
type claim struct {
	// Noted is when the claim was last made, and Head the commit that was checked out.
	Noted time.Time `json:"noted"`
	Head  string    `json:"head,omitempty"`
	// Changed and Digest describe the file as the session left it.
	Changed int64  `json:"changed,omitempty"`
	Digest  string `json:"digest,omitempty"`
	// Guessed says that only the time points to this session, and Ignored that git ignores the file.
	Guessed bool `json:"guessed,omitempty"`
	Ignored bool `json:"ignored,omitempty"`
	// Warned are the sessions of whose claims on the file this one has been told, each with its Context at the time.
	Warned map[string]int `json:"warned,omitempty"`
}

// changeTime is when a file was last written, moved or made, in nanoseconds. It is 0 if there is none.
func changeTime(path string) int64 {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return 0
	}
	return stat.Ctim.Nano()
}

// changedAt is changeTime, where a deleted file has that of the nearest folder that is left.
func changedAt(path string) time.Time {
	for changeTime(path) == 0 && path != "/" {
		path = filepath.Dir(path)
	}
	return time.Unix(0, changeTime(path))
}

// digest is "" for a file that is secret, large or not a plain one.
func (c *checkout) digest(file string) string {
	if c.secret(file) {
		return ""
	}
	data, err := statedir.ReadFile(filepath.Join(c.root, file), 256<<10)
	if err != nil {
		return ""
	}
	return statedir.Digest(string(data))
}

// explains reports whether a file is still as the claim's session left it, even if it has been rewritten.
func (cl *claim) explains(c *checkout, file string) bool {
	return cl != nil && (cl.Changed == changeTime(filepath.Join(c.root, file)) || cl.Digest != "" && cl.Digest == c.digest(file))
}

// warn records that the claim's session is told of a peer's claim, and reports whether that is news to its model.
func (cl *claim) warn(peer, own Session) bool {
	told, found := cl.Warned[peer.ID]
	if cl.Warned == nil {
		cl.Warned = map[string]int{}
	}
	cl.Warned[peer.ID] = own.Context
	return !found || told != own.Context
}

func (r *record) claim(c *checkout, file, head string, guessed bool) {
	if r.Claims == nil {
		r.Claims = map[string]map[string]*claim{}
	}
	if r.Claims[c.root] == nil {
		r.Claims[c.root] = map[string]*claim{}
	}
	made := &claim{Noted: time.Now(), Head: head, Changed: changeTime(filepath.Join(c.root, file)), Digest: c.digest(file), Guessed: guessed}
	if old := r.Claims[c.root][file]; old != nil {
		made.Warned, made.Guessed = old.Warned, guessed && old.Guessed
	}
	r.Claims[c.root][file] = made
}

func (r *record) release(root, file string) {
	if delete(r.Claims[root], file); len(r.Claims[root]) == 0 {
		delete(r.Claims, root)
	}
}

// trim drops the claims past the limit: first the guessed ones, and of those alike the oldest.
func (r *record) trim() {
	var all [][2]string
	for root, files := range r.Claims {
		for file := range files {
			all = append(all, [2]string{root, file})
		}
	}
	if len(all) <= MaxClaims {
		return
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(all, func(a, b [2]string) int {
		first, second := r.Claims[a[0]][a[1]], r.Claims[b[0]][b[1]]
		return cmp.Or(rank[first.Guessed]-rank[second.Guessed], first.Noted.Compare(second.Noted))
	})
	for _, key := range all[:len(all)-MaxClaims] {
		r.release(key[0], key[1])
	}
}

func (r *record) claimedSince(root string, since time.Time) (files []string) {
	for file, claim := range r.Claims[root] {
		if claim.Noted.After(since) {
			files = append(files, file)
		}
	}
	return distinct(files)
}

// claimEdits records, within update, the files that one of Me's edit tools has written.
func (t *Tracker) claimEdits(paths []string) {
	for root, files := range byCheckout(keepLast(paths, MaxClaims)) {
		c, head := &checkout{root: root}, gitdir.Head(root)
		for _, file := range files {
			t.record(t.Me).claim(c, file, head, false)
			// Another session's command may have ended between this write and its event.
			for _, s := range t.withoutMe(t.live()) {
				if other := t.record(s.ID).Claims[root][file]; other != nil && other.Guessed && other.Changed == changeTime(filepath.Join(root, file)) {
					t.record(s.ID).release(root, file)
				}
			}
		}
	}
	t.record(t.Me).trim()
}

// claimedByOthers returns those of the files on which another session has a claim.
func (t *Tracker) claimedByOthers(root string, files []string) []string {
	others := t.withoutMe(t.checkout(root).sessions)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !slices.ContainsFunc(others, func(s Session) bool { return t.record(s.ID).Claims[root][file] != nil })
	})
}

func (t *Tracker) othersRanCommands(root string) bool {
	return slices.ContainsFunc(t.withoutMe(t.live()), func(s Session) bool { return t.record(s.ID).ranIn(root) })
}

// warnOfClaims says, once for each file and peer, that files which Me has changed hold a peer's changes too.
func (t *Tracker) warnOfClaims(ctx context.Context, root string, files []string, reply *agent.Reply) {
	if len(t.claimedByOthers(root, files)) == 0 {
		return
	}
	held := map[string][]string{}
	t.update(ctx, func() {
		for _, peer := range t.withoutMe(t.live()) {
			for _, file := range files {
				mine, theirs := t.record(t.Me).Claims[root][file], t.record(peer.ID).Claims[root][file]
				if mine != nil && theirs != nil && !theirs.Ignored && mine.warn(peer, t.session(t.Me)) {
					held[peer.ID] = append(held[peer.ID], file)
				}
			}
		}
	})
	for _, id := range slices.Sorted(maps.Keys(held)) {
		tellOfSharedFiles(t.session(id), held[id], reply)
	}
}
