package claudecode

import (
	"path/filepath"
	"slices"
	"strings"
)

// Environ is a list of KEY=VALUE entries. Its methods return copies.
type Environ []string

// Get returns a variable's value, or "".
func (e Environ) Get(key string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// Without drops the named variables. A name that ends in * stands for all that start like it.
func (e Environ) Without(names ...string) Environ {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			prefix, open := strings.CutSuffix(name, "*")
			return open && strings.HasPrefix(entry, prefix) || strings.HasPrefix(entry, name+"=")
		})
	})
}

// With sets a variable.
func (e Environ) With(key, value string) Environ { return append(e.Without(key), key+"="+value) }

// Detached drops what ties a process to the session, editor or git command
// that started it, and the relay's secrets. Claude Code's credentials and settings stay.
func (e Environ) Detached() Environ {
	return e.Without(
		"CLAUDECODE", "AI_AGENT", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_ENV_FILE", "CLAUDE_PROJECT_DIR",
		"CLAUDE_SESSION_ID", "CLAUDE_PLUGIN_*", "CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_CHILD_*", "CLAUDE_JOB_DIR",
		"CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_LAUNCHED_BY_*", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH",
		"CLAUDE_CODE_SSE_PORT", "ENABLE_IDE_INTEGRATION",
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

// ConfigDir is the folder that a client with this environment uses.
func (e Environ) ConfigDir() string { return ConfigDir(e.Get) }

// WithConfigDir points Claude Code at dir. Naming the default folder is not the
// same as leaving the variable unset: it moves .claude.json and the keychain entry.
func (e Environ) WithConfigDir(dir string) Environ {
	unset := e.Without("CLAUDE_CONFIG_DIR")
	switch dir {
	case "", e.Get("CLAUDE_CONFIG_DIR"):
		return e
	case unset.ConfigDir():
		return unset
	}
	return e.With("CLAUDE_CONFIG_DIR", dir)
}

// KeylessSource names the credential that Claude Code uses when it has no API key.
func (e Environ) KeylessSource() string {
	for _, key := range []string{
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
		"ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
	} {
		if value := e.Get(key); value != "" && value != "0" && value != "false" {
			return key
		}
	}
	return "Claude Code's sign-in"
}
