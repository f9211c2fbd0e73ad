package claudecode

import (
	"slices"
	"testing"
)

func TestTheDefaultConfigFolderIsNeverNamedAnew(t *testing.T) {
	for _, c := range []struct{ have, dir, want string }{
		{"", "/h/.claude", ""},
		{"/work", "/h/.claude", ""},
		{"/h/.claude", "/h/.claude", "/h/.claude"},
		{"", "/work", "/work"},
		{"/work", "/other", "/other"},
	} {
		env := Environ{"HOME=/h"}
		if c.have != "" {
			env = env.With("CLAUDE_CONFIG_DIR", c.have)
		}
		if got := env.WithConfigDir(c.dir).Get("CLAUDE_CONFIG_DIR"); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestDetachedKeepsTheUsersOwnSettings(t *testing.T) {
	kept := Environ{"CLAUDE_CODE_OAUTH_TOKEN=x", "CLAUDE_CODE_USE_BEDROCK=1", "CLAUDE_CONFIG_DIR=/c", "CLAUDE_PIDGIN=1", "GIT_DIRECTORY=1"}
	if got := append(Environ{"CLAUDE_PID=1", "CLAUDE_PLUGIN_ROOT=/p", "GIT_DIR=.git", "BRIDGE_RELAY_TOKEN=x"}, kept...).Detached(); !slices.Equal(got, kept) {
		t.Errorf("got %q", got)
	}
}
