package testbed

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// builtPlugin names the plugin's folder for a test that runs inside Isolated, and so marks such a run.
const builtPlugin = "BRIDGE_TEST_PLUGIN"

// SmallDisk is a file system of 1 GiB that a test inside Isolated may fill.
const SmallDisk = "/tmp/small"

// Isolated runs the calling test again, in a pid namespace and with a /tmp of its own. Every process that it starts
// then ends with it, even a daemon. It returns true in that second run, which gets the flags and must do the work.
func Isolated(t *testing.T, flags ...string) bool {
	t.Helper()
	if os.Getenv(builtPlugin) != "" {
		return true
	}
	t.Parallel()
	self, err := os.Executable()
	Must(t, err)
	cmd := exec.CommandContext(t.Context(), Program(t, "bwrap"),
		"--dev-bind", "/", "/", "--tmpfs", "/tmp", "--size", "1073741824", "--tmpfs", SmallDisk,
		"--bind", Checkout(), Checkout(), "--ro-bind", self, self,
		"--unshare-pid", "--proc", "/proc", "--die-with-parent",
		self, "-test.v", "-test.run", "^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = append(os.Environ(), builtPlugin+"="+PluginDir(t))
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if Must(t, err); !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Skip("the test was skipped in its namespace")
	}
	return false
}
