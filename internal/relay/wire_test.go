package relay

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
)

// A manifest that did not read back as a stand-in would pass for a local session.
func TestAnyCardMakesAStandIn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.OneOf(rapid.String(), rapid.StringMatching(`[./@a-]{0,80}`))
		c := card{ID: "abc123", Name: words.Draw(t, "name"), Project: words.Draw(t, "project"), Folder: words.Draw(t, "folder"), Share: rapid.SliceOf(words).Draw(t, "share")}
		made := c.manifest("build")
		made.ID = "xyz789"
		data, _ := json.Marshal(struct {
			*peers.Session
			Format int `json:"format"`
		}{made, statedir.FormatVersion})
		read, err := peers.ParseManifest(made.ID, data)
		if err != nil || read.Host() != "build" || strings.Count(read.Name, "@") != 1 || !strings.HasPrefix(read.Folder, "build:") {
			t.Fatalf("%+v, %v", read, err)
		}
	})
}
