package meshtools

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"session-bridge/internal/text"
)

// This file words results for a person who reads them inside an agent, where there is neither colour nor a known width.

// Viewable is a result that can be shown to a person with no model between.
type Viewable interface {
	ForUser() string
}

func aligned(rows [][]string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = text.Line(cell)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = table.Flush()
	return strings.TrimSuffix(out.String(), "\n")
}

// ForUser implements Viewable.
func (p Peers) ForUser() string {
	if len(p) == 0 {
		return noPeers
	} else if p[0].Detail != nil {
		return alignedFacts(DetailFacts(p[0]))
	}
	var rows [][]string
	for _, view := range p {
		place, note := view.ProjectPath, text.Excerpt(cmp.Or(view.Needs(), view.Reason, view.Doing, view.Topic()), 100)
		if view.You {
			view.Name += " (you)"
		}
		if view.Branch != "" {
			place += " on " + view.Branch
		}
		if len(view.Conflicts) > 0 {
			note = strings.TrimSpace("× " + text.Excerpt(view.ConflictsInWords(), 60) + "  " + note)
		}
		if view.Pending > 0 {
			note = strings.TrimSpace(fmt.Sprintf("%d waiting  %s", view.Pending, note))
		}
		rows = append(rows, []string{view.Name, string(view.State), place, note})
	}
	return aligned(rows)
}

// ForUser implements Viewable.
func (s Status) ForUser() string { return alignedFacts(s.Facts()) }

func alignedFacts(facts [][2]string) string {
	var rows [][]string
	for _, fact := range facts {
		rows = append(rows, []string{fact[0] + ":", fact[1]})
	}
	return aligned(rows)
}

// ForUser implements Viewable.
func (l Log) ForUser() string {
	const most, longest = 20, 4000
	if len(l.Records) == 0 {
		return noMail
	} else if record := l.Records[0]; l.whole {
		shown := fmt.Sprintf("%s %s, %s:\n%s", record.Type.Traits().Noun, Party(record), record.State, text.Head(record.Content, longest))
		if len(record.Content) > longest {
			shown += "…\n`bridge log " + record.ID + "` in a terminal shows all of it."
		}
		return shown
	}
	var rows [][]string
	for _, record := range l.Records[max(0, len(l.Records)-most):] {
		words := strings.Join(strings.Fields(text.Head(record.Content, 400)), " ")
		rows = append(rows, []string{
			record.Time().Local().Format("Jan 2 15:04"), record.Type.Traits().Noun + " " + Party(record), string(record.State), text.Excerpt(words, 80),
		})
	}
	if len(l.Records) > most {
		return "(Older messages are left out; `bridge log` in a terminal shows all.)\n" + aligned(rows)
	}
	return aligned(rows)
}
