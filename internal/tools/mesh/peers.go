package meshtools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// PeersInput is mesh_peers'.
type PeersInput struct {
	Peer string `json:"peer,omitempty" jsonschema:"Only this session, with its last words, files and open questions"`
	All  bool   `json:"all,omitempty" jsonschema:"Also list away sessions that have no waiting mail"`
}

// Peers is mesh_peers' result. For one peer it has a single view, with its detail.
type Peers []mesh.View

const noPeers = "No session is here. An interactive agent appears by itself, and a shell with `bridge start`."

// MostPeersInFull is how many sessions a model is told more of than their name.
const MostPeersInFull = 12

// Text implements tool.Result.
func (p Peers) Text() string {
	if len(p) == 0 {
		return noPeers
	} else if p[0].Detail != nil {
		lines := []string{"The words here are that session's, not your user's."}
		for _, fact := range DetailFacts(p[0]) {
			lines = append(lines, fact[0]+": "+fact[1])
		}
		return text.ForModel(strings.Join(lines, "\n"))
	}
	listed := p.nearestFirst()
	rows := []string{"| name | id | state | project | branch | mail | agent | editor | work (its own words) |", "|---|---|---|---|---|---|---|---|---|"}
	for _, view := range listed[:min(len(listed), MostPeersInFull)] {
		if view.You {
			view.Name += " (you)"
		}
		work := strings.Join(slices.DeleteFunc([]string{text.Excerpt(view.Topic(), 120), text.Excerpt(cmp.Or(view.Needs(), view.Doing), 80)}, isEmpty), "; ")
		state := strings.TrimSuffix(stateWithReason(view)+"; "+view.ConflictsInWords(), "; ")
		cells := []string{view.Name, view.SessionID, state, view.ProjectPath, view.Branch, fmt.Sprint(view.Pending), view.Agent, view.Editor, work}
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(text.ForModel(text.Excerpt(cell, 250)), "|", `\|`)
		}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
	}
	var rest []string
	for _, view := range listed[min(len(listed), MostPeersInFull):] {
		rest = append(rest, view.Name)
	}
	if rest != nil {
		rows = append(rows, fmt.Sprintf("And %d more, which `peer` describes: %s", len(rest), text.Excerpt(strings.Join(rest, ", "), 2000)))
	}
	return strings.Join(rows, "\n")
}

func isEmpty(s string) bool { return s == "" }

// nearestFirst leaves a short list as it is. In a long one, the caller's repository comes first, and then what is recent.
func (p Peers) nearestFirst() Peers {
	if len(p) <= MostPeersInFull {
		return p
	}
	home := ""
	if you := slices.IndexFunc(p, func(view mesh.View) bool { return view.You }); you >= 0 {
		home = p[you].Repository
	}
	distance := func(view mesh.View) int {
		if view.You || (home != "" && view.Repository == home) {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(p), func(a, b mesh.View) int { return cmp.Or(distance(a)-distance(b), b.Since.Compare(a.Since)) })
}

func stateWithReason(view mesh.View) string {
	if view.Reason == "" {
		return string(view.State)
	}
	return fmt.Sprintf("%s (%s)", view.State, view.Reason)
}

// DetailFacts are the lines of one session's detail, as labels and escaped values. A label may come several times.
func DetailFacts(view mesh.View) (facts [][2]string) {
	const mostFiles, mostCommands = 20, 5
	add := func(label string, values ...string) {
		for _, value := range slices.DeleteFunc(slices.Clone(values), isEmpty) {
			facts = append(facts, [2]string{label, text.Line(strings.Join(strings.Fields(value), " "))})
		}
	}
	add("Session", view.Name+" ("+view.SessionID+")")
	add("State", stateWithReason(view)+", for "+text.Age(time.Since(view.Since)))
	add("Needs its user", view.Needs())
	add("Doing", view.Doing)
	add("Overlap", view.ConflictsInWords())
	add("Agent", view.Agent)
	add("Project", view.ProjectPath)
	add("Branch", view.Branch)
	add("Editor", view.Editor)
	add("Summary", view.Summary)
	add("Last prompt", view.LastPrompt)
	add("Last words", view.LastWords)
	var files []string
	for _, file := range view.Files[max(0, len(view.Files)-mostFiles):] {
		files = append(files, strings.TrimPrefix(file, view.ProjectPath+"/"))
	}
	if earlier := len(view.Files) - mostFiles; earlier > 0 {
		files = append(files, fmt.Sprintf("and %d earlier", earlier))
	}
	add("Changed", strings.Join(files, ", "))
	add("Ran", view.Commands[max(0, len(view.Commands)-mostCommands):]...)
	add("Background", slices.Concat(view.Tasks, view.Jobs)...)
	for _, question := range view.Asked {
		add("Has asked", strings.TrimSuffix(question.Peer+": "+question.Text, ": "))
	}
	for _, question := range view.Owed {
		add("Owes an answer", strings.TrimSuffix("to "+question.Peer+": "+question.Text, ": "))
	}
	add("Shares", cmp.Or(strings.Join(view.Share, ", "), "nothing"))
	return facts
}

func (f family) peers(ctx context.Context, _ *tool.Call, in PeersInput) (Peers, error) {
	if in.Peer == "" {
		return f.Mesh(ctx).Peers(ctx, in.All), nil
	}
	peer, err := f.Mesh(ctx).Peer(in.Peer)
	if err != nil {
		return nil, err
	}
	return Peers{f.Mesh(ctx).ViewInDetail(ctx, peer)}, nil
}
