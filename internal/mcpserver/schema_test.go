package mcpserver

import (
	"encoding/json"
	"testing"

	"session-bridge/internal/app"
	"session-bridge/internal/testbed"
)

// A tool that uses a further keyword fails here, until keywords has it.
func TestSchemasAreEncodedAsTheLibraryWould(t *testing.T) {
	bed := testbed.New(t)
	a, err := app.New(app.Options{Getenv: bed.Getenv, Folder: bed.Root})
	testbed.Must(t, err)
	defer a.Close()
	for _, tool := range a.Runner().Tools {
		want, err := json.Marshal(tool.Schema())
		testbed.Must(t, err)
		if got := describe(tool).RawInputSchema; string(got) != string(want) {
			t.Errorf("%s:\n got %s\nwant %s", tool.Name, got, want)
		}
	}
}
