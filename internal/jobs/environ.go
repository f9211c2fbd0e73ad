package jobs

import (
	"path/filepath"
	"slices"
	"strings"
)

// environ is a list of KEY=VALUE entries. Its methods return copies.
type environ []string

func (e environ) get(key string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// without drops the named variables. A name that ends in * stands for all that start like it.
func (e environ) without(names ...string) environ {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			prefix, open := strings.CutSuffix(name, "*")
			return open && strings.HasPrefix(entry, prefix) || strings.HasPrefix(entry, name+"=")
		})
	})
}

func (e environ) with(key, value string) environ { return append(e.without(key), key+"="+value) }

// unattached drops what ties a process to the session, editor or git command
// that started it, and the relay's secrets. Claude Code's credentials and settings stay.
func (e environ) unattached() environ {
	return e.without(
		"CLAUDECODE", "AI_AGENT", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_ENV_FILE", "CLAUDE_PROJECT_DIR",
		"CLAUDE_SESSION_ID", "CLAUDE_PLUGIN_*", "CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_MESSAGING_*",
		"CLAUDE_CODE_LAUNCHED_BY_*", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT", "ENABLE_IDE_INTEGRATION",
		"BRIDGE_SESSION_ID", "BRIDGE_MESSAGE_ID", "BRIDGE_FROM_*", "BRIDGE_RELAY_*",
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
	)
}

// ConfigDir is the folder where Claude Code keeps its settings and conversations.
func ConfigDir(getenv func(string) string) string {
	if dir := getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		if absolute, err := filepath.Abs(dir); err == nil {
			return absolute
		}
	}
	return filepath.Join(getenv("HOME"), ".claude")
}

func (e environ) configDir() string { return ConfigDir(e.get) }

// withConfigDir points Claude Code at dir. Naming the default folder is not the
// same as leaving the variable unset: it moves .claude.json and the keychain entry.
func (e environ) withConfigDir(dir string) environ {
	unset := e.without("CLAUDE_CONFIG_DIR")
	switch dir {
	case "", e.get("CLAUDE_CONFIG_DIR"):
		return e
	case unset.configDir():
		return unset
	}
	return e.with("CLAUDE_CONFIG_DIR", dir)
}

// keylessSource names the credential that Claude Code uses when it has no API key.
func (e environ) keylessSource() string {
	for _, key := range []string{
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
	} {
		if value := e.get(key); value != "" && value != "0" && value != "false" {
			return key
		}
	}
	return "Claude Code's sign-in"
}
