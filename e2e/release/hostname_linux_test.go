package release

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// outerNamespace is set in the test's second run, to the namespace whose host name must be left alone.
const outerNamespace = "BRIDGE_TEST_OUTER_UTS"

func TestASessionStillAnswersAfterItsHostIsRenamed(t *testing.T) {
	t.Parallel()
	unshare := testbed.Program(t, "unshare")
	namespace, err := os.Readlink("/proc/self/ns/uts")
	if outer := os.Getenv(outerNamespace); outer == "" {
		if err != nil || exec.Command(unshare, "-r", "-u", "true").Run() != nil {
			t.Skip("this system gives no namespace for host names")
		}
		again := exec.CommandContext(t.Context(), unshare, "-r", "-u", os.Args[0], "-test.run", "^"+t.Name()+"$")
		again.Env = append(os.Environ(), outerNamespace+"="+namespace)
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	} else if outer == namespace {
		t.Fatal("the test has no namespace of its own")
	}
	bed := testbed.New(t)
	api := modelapi.Start(t, joinsAndReads)
	library := claudetty.Start(bed, api, bed.Dir("library"), "--plugin-dir", testbed.PluginDir(t))
	library.Type("join the mesh")
	library.WaitFor("Finished")
	testbed.Must(t, syscall.Sethostname([]byte("cafe")))
	// The first note may find the waiter from before the rename. The second needs a new one.
	for _, note := range []string{"the first note", "the second note"} {
		var sent struct{ ID string }
		bed.Bridge(bed.Dir("app"), "send", "--to", "library", "--json", note).Exits(0).JSON(&sent)
		api.WaitForText(note)
		testbed.Eventually(t, note+" to count as delivered", func() bool {
			var status struct{ State string }
			bed.Bridge(bed.Dir("app"), "status", "--json", sent.ID).Exits(0).JSON(&status)
			return status.State == "delivered"
		})
	}
}
