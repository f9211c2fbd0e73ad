package jobs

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
		env := environ{"HOME=/h"}
		if c.have != "" {
			env = env.with("CLAUDE_CONFIG_DIR", c.have)
		}
		if got := env.withConfigDir(c.dir).get("CLAUDE_CONFIG_DIR"); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestUnattachedKeepsTheUsersOwnSettings(t *testing.T) {
	kept := environ{"CLAUDE_CODE_OAUTH_TOKEN=x", "CLAUDE_CODE_USE_BEDROCK=1", "CLAUDE_CONFIG_DIR=/c", "CLAUDE_PIDGIN=1", "GIT_DIRECTORY=1"}
	if got := append(environ{"CLAUDE_PID=1", "CLAUDE_PLUGIN_ROOT=/p", "GIT_DIR=.git", "BRIDGE_RELAY_TOKEN=x"}, kept...).unattached(); !slices.Equal(got, kept) {
		t.Errorf("got %q", got)
	}
}
