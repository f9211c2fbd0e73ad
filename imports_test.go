package sessionbridge

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers are the packages under internal, top first, as docs/architecture.md lists them. The rest are leaves.
var layers = [][]string{
	{"cli"}, {"top"}, {"install"}, {"mcpserver"}, {"hooks", "doctor", "responder"}, {"app"}, {"tools", "relay"}, {"tool"},
	{"spawn"}, {"mesh"}, {"mailbox"}, {"peers"}, {"workbench", "chat"}, {"editor", "browser", "jobs"},
	{"overlap", "claudecode", "codex", "gemini", "opencode", "wake", "activity"}, {"agent"},
}

func layerOf(path string) (name string, depth int) {
	name, _, _ = strings.Cut(strings.TrimPrefix(path, "session-bridge/internal/"), "/")
	if depth = slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) }); depth < 0 {
		depth = len(layers)
	}
	return name, depth
}

func TestImportsPointDown(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/...").Output()
	if err != nil || !strings.Contains(string(out), "internal/cli ") {
		t.Fatal("go list: ", err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name, depth := layerOf(paths[0])
		for _, imported := range paths[1:] {
			other, otherDepth := layerOf(imported)
			upwards := strings.HasPrefix(imported, "session-bridge/internal/") && other != name && (otherDepth < depth || other == "testbed")
			misplaced := (strings.Contains(imported, "mcp-go") && name != "mcpserver") || (strings.Contains(imported, "nats-io") && name != "relay")
			if name != "testbed" && (upwards || misplaced) {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}

func TestTheEditorsCoreKnowsNoEditorByName(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "./internal/editor").Output()
	if err != nil || !strings.Contains(string(out), "editor/backend") {
		t.Fatal("go list: ", err)
	}
	for _, name := range []string{"editor/vscode", "editor/nvim"} {
		if strings.Contains(string(out), name) {
			t.Errorf("package editor depends on %s", name)
		}
	}
}
