package gemini

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// settings are those of the user's that can stand in the extension's way.
type settings struct {
	Servers map[string]any `json:"mcpServers"`
	Hooks   struct {
		Enabled  *bool
		Disabled []string
	} `json:"hooksConfig"`
}

// readSettings reads the user's settings.json, which may have comments and need not exist.
func readSettings(setup agent.Setup) (found settings, err error) {
	path := filepath.Join(home(setup), "settings.json")
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
	case !bytes.Equal(text.FromFile(data), data):
		err = errors.New("it has a byte order mark, and Gemini CLI starts only with plain UTF-8")
	case len(bytes.TrimSpace(data)) == 0:
		err = errors.New("it is empty, and Gemini CLI starts only if it holds at least {}")
	default:
		// A comment on the last line needs its line end.
		data, err = hujson.Standardize(append(data, '\n'))
	}
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	return found, fault.New(fault.Failed, "%s can't be read: %w", path, err).WithHint("It was left as it is. Correct it, and try again.")
}

func checkSettings(setup agent.Setup) *agent.Problem {
	switch found, err := readSettings(setup); {
	case err != nil:
		return agent.ProblemOf(err)
	case found.Servers["bridge"] != nil:
		return &agent.Problem{Detail: "an MCP server named bridge, added by hand, hides the extension's", Fix: "Run `gemini mcp remove -s user bridge`."}
	case (found.Hooks.Enabled != nil && !*found.Hooks.Enabled) || slices.Contains(found.Hooks.Disabled, "bridge"):
		return &agent.Problem{Detail: "hooksConfig in its settings.json turns bridge's hooks off", Fix: "Remove that setting."}
	}
	return nil
}
