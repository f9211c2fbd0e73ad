package overlap

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/overlap/shell"
	"session-bridge/internal/text"
	"session-bridge/internal/trace"
)

// This file has what models and users are told. Names of files and branches are other people's text, so all is escaped.

// mostNamed bounds each list in a notice.
const mostNamed = 5

// joined lists the first few items.
func joined(items []string) string {
	var shown []string
	for _, item := range items[:min(len(items), mostNamed)] {
		shown = append(shown, text.Excerpt(item, 200))
	}
	if more := len(items) - mostNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}

// Ranges writes ascending line numbers as "5, 9-12".
func Ranges(lines []int) string {
	var ranges []string
	for start, i := 0, 1; i <= len(lines); i++ {
		if i < len(lines) && lines[i] == lines[i-1]+1 {
			continue
		}
		written := strconv.Itoa(lines[start])
		if i-1 > start {
			written += "-" + strconv.Itoa(lines[i-1])
		}
		ranges, start = append(ranges, written), i
	}
	return joined(ranges)
}

// why says what is wrong with a file, as one side sees it.
func why(file merge.Shared, side int) string {
	reason := map[merge.Conflict]string{
		merge.SameLines: "both change the same lines",
		merge.BothAdded: "both add it, with different text",
		merge.Deleted:   "one deletes it and the other changes or moves it",
		merge.Renamed:   "they move it, or its folder, in different ways",
		merge.Binary:    "both change it, and it is binary",
		merge.Submodule: "they move the submodule to different commits",
		merge.FileType:  "they make it different kinds of file",
	}[file.Conflict]
	if lines := file.Lines[side]; file.Conflict == merge.SameLines && len(lines) == 1 {
		reason = "both change line " + Ranges(lines)
	} else if file.Conflict == merge.SameLines && len(lines) > 1 {
		reason = "both change lines " + Ranges(lines)
	}
	if other := file.Names[1-side]; other != file.Names[side] {
		reason += "; the other has it as " + text.Excerpt(other, 200)
	}
	return reason
}

func forModel(format string, args ...any) string {
	return text.ForModel(text.Line(fmt.Sprintf(format, args...)))
}

func (n news) file() string { return text.Excerpt(n.Names[n.side], 200) }

// whose names the other side's sessions and branch.
func (n news) whose() string {
	var names []string
	for _, peer := range n.peers {
		names = append(names, peer.Name)
	}
	return fmt.Sprintf("%s (on %s)", joined(names), text.Excerpt(gitdir.Branch(n.sides[1-n.side].root), 100))
}

// howToSee is the call or the command that shows the other side's change.
func (n news) howToSee() string {
	file, base := n.Names[1-n.side], n.bases[0][:12]
	if peer := n.peers[0]; peer.SharesDiff && peer.Folder == n.sides[1-n.side].root {
		return fmt.Sprintf("git_diff(peer: %q, file: %q, base: %q)", peer.Name, file, base)
	}
	return fmt.Sprintf("`git -C %s diff %s -- %s`", text.ShellWord(n.sides[1-n.side].root), base, text.ShellWord(file))
}

// describe is for a model. It is "" if all of the peers keep their files to themselves.
func describe(all []news) string {
	var lines []string
	for _, n := range all {
		if n.peers = slices.DeleteFunc(slices.Clone(n.peers), func(s Session) bool { return !s.SharesFiles }); len(n.peers) > 0 {
			lines = append(lines, forModel("Your %s will conflict at the merge with that of the session %s: %s. %s shows its change.",
				n.file(), n.whose(), why(n.Shared, n.side), n.howToSee()))
		}
	}
	if more := len(lines) - mostNamed; more > 0 {
		lines = append(lines[:mostNamed], fmt.Sprintf("mesh_overlap lists %d more.", more))
	} else if lines == nil {
		return ""
	}
	return "bridge: " + strings.Join(lines, "\n") + "\nNothing is blocked. To agree on who changes what, use mesh_ask."
}

// tell gives Me's model and user their news, and each peer a note with its own.
func (t *Tracker) tell(toTell map[string][]news, reply *agent.Reply) {
	mine := toTell[t.Me]
	if len(mine) == 0 {
		return
	}
	if described := describe(mine); described != "" {
		reply.Context = append(reply.Context, described)
	}
	line := fmt.Sprintf("bridge: %s conflicts with %s: %s.", mine[0].file(), mine[0].whose(), why(mine[0].Shared, 0))
	if len(mine) > 1 {
		line += fmt.Sprintf(" `bridge overlap` lists %d more.", len(mine)-1)
	}
	reply.Notices = append(reply.Notices, text.Line(line))
	for _, id := range slices.Sorted(maps.Keys(toTell)) {
		if described := describe(toTell[id]); id != t.Me && described != "" {
			trace.Dropped("telling a peer of a conflict", t.Note(id, described+" mesh_overlap shows whether this still holds."), "session", id)
		}
	}
}

func tellOfSharedFiles(peer Session, files []string, reply *agent.Reply) {
	reply.Notices = append(reply.Notices, text.Line(fmt.Sprintf("bridge: %s also has uncommitted changes in %s, in this checkout.", peer.Name, joined(files))))
	if peer.SharesFiles {
		reply.Context = append(reply.Context, forModel("bridge: the session %s works in this same checkout, and has uncommitted changes in %s, which you "+
			"have just changed. Don't undo, stash or commit its part. Nothing is blocked. To agree on who changes what, use mesh_ask.", peer.Name, joined(files)))
	}
}

// dialogReason is the reason in a dialog. Some agents show it to their model too, so it respects the share groups.
func dialogReason(take shell.Take, peer Session, files []string) string {
	which := joined(files)
	if !peer.SharesFiles {
		which = text.Count(len(files), "file")
	}
	return forModel("`%s` would %s uncommitted work of the session %s: %s.", take.Command, take.Verb, peer.Name, which)
}

func couldNotGuard(take shell.Take, err error) string {
	return text.Line(fmt.Sprintf("bridge could not check whether `%s` takes another session's work: %s.", take.Command, reasonOf(err)))
}

func reasonOf(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "git took too long"
	}
	return fault.From(err).Message
}
