package shell

import (
	"slices"
	"strings"
)

// Changes is a set of kinds of uncommitted change.
type Changes int

// The kinds.
const (
	Staged Changes = 1 << iota
	Unstaged
	Untracked
	Ignored

	Tracked = Staged | Unstaged
)

// Take is one git command's reach.
type Take struct {
	// Command names it, as in "git reset --hard", and Verb says what it does to a change.
	Command, Verb string
	// Dir is where it runs.
	Dir     string
	Changes Changes
	// Paths are git's pathspecs, from Dir. Without any, it reaches the whole worktree.
	Paths []string
	// Revision is a word that is either a revision or the first of the paths, which only the repository can tell.
	Revision string
	// Clean has the options with which `git clean -n` lists what the command would remove. It is nil for any other.
	Clean []string
}

// Reaches reports whether the command takes a file that is changed in any of those ways.
func (t Take) Reaches(staged, unstaged, untracked bool) bool {
	return t.Changes&(when(staged, Staged)|when(unstaged, Unstaged)|when(untracked, Untracked)) != 0
}

func (r *reader) git(args []string, s *scope) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option, value, attached := strings.Cut(args[0], "=")
		valued := slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace"}, option)
		if args = args[1:]; valued && !attached && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		if option == "-C" || option == "--work-tree" {
			s.enter(value)
		}
	}
	if len(args) == 0 {
		return
	}
	switch args[0] {
	case "status", "log", "diff", "show", "blame", "grep", "ls-files", "rev-parse", "shortlog", "merge-base":
		return
	}
	r.ReadOnly = false
	parsed := parseOptions(args[1:], valuedOptions(args[0])...)
	take := Take{Command: "git " + args[0], Verb: "discard", Paths: parsed.all()}
	if parsed.has("--pathspec-from-file") {
		take.Paths = append(take.Paths, unknown)
	}
	if take.read(args[0], parsed, s); take.Changes == 0 || parsed.has("-h", "--help", "--dry-run") {
		return
	}
	// A path that is not known may be any.
	if take.Dir = s.dir; !known(take.Revision) {
		take.Revision, take.Paths = "", nil
	} else if !known(strings.Join(take.Paths, "")) || (s.lost && (len(take.Paths) > 0 || take.Clean != nil)) {
		take.Paths = []string{":/"}
	}
	r.Takes = append(r.Takes, take)
}

func valuedOptions(command string) []string {
	valued := []string{"--pathspec-from-file"}
	switch command {
	case "stash":
		return append(valued, "-m", "--message")
	case "checkout", "switch":
		return append(valued, "-b", "-B", "-c", "-C", "--orphan")
	case "restore":
		return append(valued, "-s", "--source")
	case "clean":
		return append(valued, "-e", "--exclude")
	case "commit":
		return append(valued, "-m", "-F", "-c", "-C", "-t", "--message", "--file", "--author", "--date", "--fixup", "--squash",
			"--reuse-message", "--reedit-message", "--template", "--trailer", "--cleanup")
	}
	return valued
}

// read leaves Changes empty if the command takes none.
func (t *Take) read(command string, o options, s *scope) {
	force := o.has("-f", "--force")
	switch command {
	case "stash":
		t.readStash(o)
	case "checkout":
		t.readCheckout(o)
	case "clean":
		t.readClean(o)
	case "add", "stage":
		t.readAdd(o)
	case "commit":
		t.readCommit(o)
	case "reset":
		if t.Paths = nil; o.has("--hard") {
			t.Command, t.Changes = "git reset --hard", Tracked
		} else if o.has("--merge") {
			t.Command, t.Changes = "git reset --merge", Staged
		}
	case "restore":
		staged := o.has("-S", "--staged")
		if len(t.Paths) > 0 && (!staged || o.has("-W", "--worktree")) {
			t.Changes = Unstaged | when(staged || o.has("-s", "--source"), Staged)
		}
	case "switch":
		t.Paths, t.Changes = nil, when(force || o.has("--discard-changes"), Tracked)
	case "rm":
		t.Changes = when(force && len(t.Paths) > 0 && !o.has("--cached", "-n"), Tracked)
	case "worktree":
		if force && len(t.Paths) == 2 && t.Paths[0] == "remove" && known(t.Paths[1]) {
			s.enter(t.Paths[1])
			t.Command, t.Paths, t.Changes = "git worktree remove", nil, Tracked|Untracked|Ignored
		}
	}
}

func when(condition bool, changes Changes) Changes {
	if condition {
		return changes
	}
	return 0
}

func (t *Take) readStash(o options) {
	if len(o.operands) > 0 {
		switch o.operands[0] {
		case "push":
			t.Paths = t.Paths[1:]
		case "save":
			t.Paths = nil
		default:
			return
		}
	}
	all := o.has("-a", "--all")
	t.Verb = "stash"
	t.Changes = Staged | when(!o.has("-S", "--staged"), Unstaged) | when(all || o.has("-u", "--include-untracked"), Untracked) | when(all, Ignored)
}

func (t *Take) readCheckout(o options) {
	force := o.has("-f", "--force")
	switch {
	case o.has("-b", "-B", "--orphan", "--detach", "-t", "--track"), len(t.Paths) == 0, o.dashes && len(o.paths) == 0, t.Paths[0] == "-":
		// Going to another branch carries changes along, or refuses.
		t.Paths, t.Changes = nil, when(force, Tracked)
		if o.has("-p", "--patch") {
			t.Changes = Unstaged
		}
	case o.dashes:
		t.Paths, t.Changes = o.paths, Unstaged|when(len(o.operands) > 0, Staged)
	default:
		t.Revision, t.Paths, t.Changes = t.Paths[0], t.Paths[1:], Unstaged|when(force, Staged)
	}
}

// Resolve returns the Take once it is known whether Revision names one. Changes is empty if it then takes none.
func (t Take) Resolve(isRevision bool) Take {
	switch forced := t.Changes&Staged != 0; {
	case !isRevision:
		t.Paths, t.Changes = append([]string{t.Revision}, t.Paths...), Unstaged
	case len(t.Paths) > 0 || forced:
		t.Changes = Tracked
	default:
		t.Changes = 0
	}
	t.Revision = ""
	return t
}

func (t *Take) readClean(o options) {
	t.Verb, t.Changes, t.Clean = "delete", when(!o.has("-n"), Untracked|Ignored), []string{}
	for _, option := range []string{"-d", "-x", "-X"} {
		if o.has(option) {
			t.Clean = append(t.Clean, option)
		}
	}
	for _, pattern := range slices.Concat(o.given["-e"], o.given["--exclude"]) {
		if known(pattern) {
			t.Clean = append(t.Clean, "--exclude="+pattern)
		}
	}
}

func (t *Take) readAdd(o options) {
	tracked := o.has("-u", "--update", "-p", "--patch")
	if o.has("-n", "-N", "--intent-to-add") || (len(t.Paths) == 0 && !tracked && !o.has("-A", "--all")) {
		return
	}
	t.Verb, t.Changes = "stage", Unstaged|when(!tracked, Untracked)|when(!tracked && o.has("-f", "--force"), Ignored)
}

func (t *Take) readCommit(o options) {
	switch t.Verb = "commit"; {
	case o.has("-a", "--all", "-i", "--include") || len(t.Paths) > 0:
		t.Changes = Tracked
	case !o.has("-o", "--only"):
		t.Changes = Staged
	}
}
