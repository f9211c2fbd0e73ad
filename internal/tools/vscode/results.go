package vscode

import (
	"strings"

	"session-bridge/internal/text"
	"session-bridge/internal/tools/window"
	"session-bridge/internal/workbench"
)

type commands struct {
	window.Answer
	Commands   []workbench.Command `json:"commands"`
	Total      int                 `json:"total"`
	NextOffset int                 `json:"nextOffset,omitempty"`
}

func (c commands) Text() string {
	r := c.Report()
	r.Line("%s:", text.Count(c.Total, "command"))
	for _, command := range c.Commands {
		r.Line("%s%s", command.ID, window.Mark(command.Title != "", " │ "+command.Title))
	}
	if c.NextOffset > 0 {
		r.Line("Cut here. A query narrows the list, and offset=%d gives more.", c.NextOffset)
	}
	return r.String()
}

type docs struct {
	window.Answer
	workbench.APIDocs
}

func (d docs) Text() string {
	r := d.Report()
	if d.Typings == "" {
		r.Line("API %s, from the live object: names only. With @types/vscode in the workspace there are signatures and documentation.", d.Version)
	} else {
		r.Line("API %s, from %s. What is marked [live] is not in that file, and may be a proposed API.", d.Version, r.Rel(d.Typings))
	}
	if len(d.Entries) == 0 {
		r.Line("Nothing matches. Try fewer words, or a namespace such as window.")
	}
	for _, entry := range append(d.Entries, d.Members...) {
		r.Line("%s │ %s%s", entry.Name, text.Excerpt(entry.Declaration, 600), window.Mark(entry.Live && d.Typings != "", " [live]"))
		if entry.Doc != "" {
			r.Block(text.Head(entry.Doc, 3000))
		}
	}
	if d.More > 0 {
		r.Line("%d more match. Give a name, or more words.", d.More)
	}
	return r.String()
}

type value struct {
	window.Answer
	workbench.Value
}

func (v value) Text() string {
	r := v.Report()
	r.Block(string(v.Result))
	if v.Truncated {
		r.Line("Parts were left out, at the marks [… ]. Return less at a time.")
	}
	if v.Logged != "" {
		r.Line("Console:")
		r.Block(v.Logged)
	}
	return r.String()
}

type subscriptions struct {
	window.Answer
	Events []string `json:"events"`
}

func (s subscriptions) Text() string {
	if len(s.Events) == 0 {
		return "No subscriptions are left."
	}
	return "bridge_events with source vscode now gets: " + strings.Join(s.Events, ", ")
}
