package peers

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"session-bridge/internal/statedir"
)

func FuzzParseManifest(f *testing.F) {
	ours, _ := (&Session{ID: "abc123", Name: "api", Kind: MCP, Folder: "/code/api", Conversations: []string{"c"}}).encode()
	for _, seed := range []string{string(ours), "\ufeff" + `{"sessionId":"other","projectName":"a\nb","projectPath":"/x/../y"}`, `{"format":9,"sessionId":"x","kind":"shell"}`, "{", "null"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		session, err := ParseManifest("abc123", data)
		if err != nil {
			return
		}
		if session.ID != "abc123" || CheckName(session.Name) != nil || (session.Kind == Foreign && (session.Client != nil || session.Stopped())) {
			t.Fatalf("unfit session %+v", session)
		}
		for _, id := range session.Earlier {
			if !statedir.SafeName(id) {
				t.Fatalf("%q could leave the state folder", id)
			}
		}
	})
}

func TestFitName(t *testing.T) {
	for folder, want := range map[string]string{
		"api": "api", "My Project (2)": "My-Project-2", "Zażółć": "Zazo-c", "日本語": "session", "..": "session", ".dotfiles": "dotfiles", "/": "session",
		strings.Repeat("x", 100): strings.Repeat("x", 64),
	} {
		if got := FitName(folder); got != want {
			t.Errorf("FitName(%q) = %q, want %q", folder, got, want)
		}
	}
}

func TestConcurrentStartsAgree(t *testing.T) {
	registry, root := Registry{Dir: statedir.Dir(t.TempDir())}, t.TempDir()
	var starting sync.WaitGroup
	for i := range 24 {
		starting.Go(func() {
			if _, _, err := registry.Start(context.Background(), Identity{Kind: Shell, Folder: fmt.Sprintf("%s/%d/api", root, i%6)}, StartOptions{}); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	names := map[string]bool{}
	for _, session := range registry.List() {
		names[session.Name] = true
	}
	if len(registry.List()) != 6 || len(names) != 6 || !names["api"] || !names["api-6"] {
		t.Fatalf("%d sessions with the names %v", len(registry.List()), names)
	}
}
