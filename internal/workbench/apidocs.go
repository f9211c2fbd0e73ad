package workbench

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/statedir"
	"session-bridge/internal/workbench/typings"
)

const (
	docsListed = 40
	// docsInFull is how many matches of a search come with their documentation.
	docsInFull = 5
)

// APIDocs is what a look-up found.
type APIDocs struct {
	// Version is the editor's, and Typings the file that was read, if any.
	Version string          `json:"version"`
	Typings string          `json:"typings,omitempty"`
	Entries []typings.Entry `json:"entries"`
	// Members are those of the first entry, if the query named it.
	Members []typings.Entry `json:"members,omitempty"`
	More    int             `json:"more"`
}

type member struct{ Name, Kind string }

func (w *Window) liveAPI(ctx context.Context) ([]member, error) {
	return ask[[]member](ctx, w.code, "api/members", nil)
}

// APIDocs looks up a name, or searches names and documentation for words.
// What the typings lack, such as a proposed API, comes from the live object.
func (w *Window) APIDocs(ctx context.Context, query string) (docs APIDocs, err error) {
	home, err := ask[struct{ AppRoot, Version string }](ctx, w.code, "api/home", nil)
	if err != nil {
		return docs, err
	}
	docs.Version = home.Version
	var all []typings.Entry
	docs.Typings, all = w.readTypings(home.AppRoot)
	typed := map[string]bool{}
	for _, entry := range all {
		typed[entry.Name] = true
	}
	live, err := w.liveAPI(ctx)
	for _, m := range live {
		if !typed[m.Name] {
			all = append(all, typings.Entry{Name: m.Name, Declaration: m.Kind, Live: true})
		}
	}
	found, named := lookUp(all, strings.TrimPrefix(strings.TrimSpace(query), "vscode."))
	docs.Entries, docs.More = append([]typings.Entry{}, found[:min(len(found), docsListed)]...), max(len(found)-docsListed, 0)
	for i := docsInFull; i < len(docs.Entries); i++ {
		docs.Entries[i].Doc = ""
	}
	for _, entry := range all {
		if named && strings.HasPrefix(entry.Name, found[0].Name+".") {
			entry.Doc = ""
			docs.Members = append(docs.Members, entry)
		}
	}
	return docs, err
}

// readTypings prefers the editor's own, which match its version.
func (w *Window) readTypings(appRoot string) (string, []typings.Entry) {
	paths := []string{filepath.Join(appRoot, "out/vscode-dts/vscode.d.ts")}
	for _, folder := range append([]string{w.folder}, w.space.Folders()...) {
		if path, err := w.space.Resolve(filepath.Join(folder, "node_modules/@types/vscode/index.d.ts")); err == nil {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		if data, err := statedir.ReadFile(path, sourceLimit); err == nil {
			return path, typings.Parse(string(data))
		}
	}
	return "", nil
}

// lookUp returns the entries with that name, else those with every word in their name, and then in their documentation.
func lookUp(all []typings.Entry, query string) (found []typings.Entry, named bool) {
	words := strings.Fields(strings.ToLower(query))
	for _, is := range []func(typings.Entry) bool{
		func(e typings.Entry) bool { return e.Name == query },
		func(e typings.Entry) bool { return strings.EqualFold(e.Name, query) },
	} {
		if found = filter(all, is); len(found) > 0 {
			return found, true
		}
	}
	byName := filter(all, func(e typings.Entry) bool { return holdsAll(e.Name, words) })
	slices.SortStableFunc(byName, func(a, b typings.Entry) int { return cmp.Compare(len(a.Name), len(b.Name)) })
	return append(byName, filter(all, func(e typings.Entry) bool { return !holdsAll(e.Name, words) && holdsAll(e.Name+" "+e.Doc, words) })...), false
}
