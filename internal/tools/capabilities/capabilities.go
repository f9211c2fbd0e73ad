// Package capabilities declares the tool that says what works here and now.
package capabilities

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/editor"
	"session-bridge/internal/editor/backend"
	"session-bridge/internal/fault"
	"session-bridge/internal/tool"
	editortools "session-bridge/internal/tools/editor"
)

// Sources are what the tool reports on.
type Sources struct {
	Version string
	Open    editortools.Opener
	Tools   func() []*tool.Tool
	// Denied reports whether the settings forbid a tool.
	Denied func(*tool.Tool) bool
}

type family struct {
	Name  string   `json:"name"`
	Tools []string `json:"tools"`
	// Denied are those that the settings forbid.
	Denied []string `json:"denied,omitempty"`
}

type result struct {
	Version string `json:"version"`
	editor.Origin
	EditorName string `json:"editorName"`
	// Supports says which of the features that depend on the back end it has.
	Supports  map[string]bool   `json:"supports"`
	Languages []editor.Language `json:"languages"`
	Families  []family          `json:"families"`
}

// feature is something that only some back ends have.
type feature struct {
	name string
	has  func(*editor.View) bool
}

func implements[T any](v *editor.View) bool {
	_, ok := editor.As[T](v)
	return ok
}

func features() []feature {
	live, bench := implements[backend.Window], implements[backend.Workbench]
	return []feature{
		{"selection", live}, {"unsavedText", live}, {"editorUndo", live}, {"terminalList", live},
		{"debugSessionList", bench}, {"refactorPreview", implements[backend.Previewer]},
		{"runTools", bench}, {"debugTools", bench}, {"vscodeTools", bench},
	}
}

// Tool declares bridge_capabilities.
func Tool(sources Sources) *tool.Tool {
	spec := tool.Spec{
		Name: "bridge_capabilities", Family: "bridge", Tier: tool.Read, Timeout: editortools.Timeout,
		Summary: "What works here: which editor answers and what it supports, each language's server and formatter, and the tools. Starts no language server.",
	}
	return tool.New(spec, editortools.With(sources.Open, func(ctx context.Context, v *editor.View, _ struct{}) (result, error) {
		languages, err := editor.Languages(ctx, v, "", false)
		found := result{Version: sources.Version, Origin: v.Origin(), EditorName: v.Identity().Name, Supports: map[string]bool{}, Languages: languages, Families: sources.families()}
		if fault.Is(err, fault.EditorBusy) {
			found.Notes, err = append(found.Notes, fmt.Sprintf("The languages are unknown, because %v.", err)), nil
		}
		for _, f := range features() {
			found.Supports[f.name] = f.has(v)
		}
		return found, err
	}))
}

func (s Sources) families() (found []family) {
	for _, t := range s.Tools() {
		i := slices.IndexFunc(found, func(f family) bool { return f.Name == t.Family })
		if i < 0 {
			i, found = len(found), append(found, family{Name: t.Family})
		}
		if found[i].Tools = append(found[i].Tools, t.Name); s.Denied(t) {
			found[i].Denied = append(found[i].Denied, t.Name)
		}
	}
	return found
}

func (c result) Text() string {
	r := editortools.NewReport(c.Origin)
	r.Line("bridge %s. Workspace: %s (%s)", c.Version, c.Workspace, c.EditorName)
	lists := map[bool][]string{}
	for _, f := range features() {
		lists[c.Supports[f.name]] = append(lists[c.Supports[f.name]], f.name)
	}
	for _, supported := range []bool{true, false} {
		if names := lists[supported]; len(names) > 0 {
			r.Line("%s: %s", map[bool]string{true: "Supports", false: "Lacks"}[supported], strings.Join(names, ", "))
		}
	}
	if c.Languages != nil {
		r.Languages(c.Languages)
	}
	for _, f := range c.Families {
		r.Line("Family %s: %s", f.Name, strings.Join(f.Tools, ", "))
		if len(f.Denied) > 0 {
			r.Line("  denied by the settings: %s", strings.Join(f.Denied, ", "))
		}
	}
	return r.String()
}
