package release

import (
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// newcomer is a user with an empty HOME, who is not root even if the tests are.
type newcomer struct {
	*testbed.Bed
	t *testing.T
	// url is a git URL of the checkout's last commit.
	url string
}

const nobody = 65534

func arrive(t *testing.T) *newcomer {
	t.Parallel()
	claude := testbed.Program(t, "claude")
	n := &newcomer{Bed: testbed.New(t), t: t}
	// Claude Code takes no file: URL for a marketplace.
	origin := httptest.NewServer(&cgi.Handler{
		Path: testbed.Program(t, "git"), Args: []string{"-c", "safe.directory=*", "http-backend"}, Env: n.Env("GIT_PROJECT_ROOT="+n.Root, "GIT_HTTP_EXPORT_ALL=1"),
	})
	t.Cleanup(origin.Close)
	n.url = origin.URL + "/origin.git"
	claudetty.Use(n.Bed, modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		switch {
		case len(r.Results) > 0:
			return modelapi.Say(r.ResultText())
		case strings.Contains(r.NewText, "<words>\nask what changed"):
			return modelapi.Call(toolPrefix+"mesh_ask", args{"text": "what changed"})
		}
		return modelapi.Say("There is no such command.")
	}))
	// The checkout may lie where another user can't reach it.
	n.asBuilder(n.Root, `git clone -q --bare "$0" origin.git && mkdir tools && (ln -L "$1" tools/claude || cp "$1" tools/claude)`, testbed.Checkout(), claude)
	n.Setenv("PATH", n.Home+"/.local/bin:"+n.Root+"/tools:/usr/bin:/bin")
	return n
}

// asBuilder runs a shell line as the tests' own user, with Go and its caches.
func (n *newcomer) asBuilder(dir, line string, words ...string) string {
	n.t.Helper()
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	testbed.Must(n.t, err)
	paths := strings.Split(string(out), "\n")
	cmd := n.Command(dir, "sh", append([]string{"-ec", line}, words...)...)
	cmd.Env = n.Env("PATH="+n.Getenv("PATH")+":"+paths[0]+"/bin", "GOCACHE="+paths[1], "GOMODCACHE="+paths[2], "GOPROXY=off", "GOTOOLCHAIN=local")
	// A first build takes longer than the Bed's patience.
	output, err := cmd.CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

func (n *newcomer) command(dir, line string) *exec.Cmd {
	cmd := n.Command(dir, "sh", "-ec", line)
	if os.Geteuid() == 0 {
		n.Run(n.Command(n.Root, "find", ".", "-name", "claude", "-type", "f", "-o", "-user", "0", "-exec", "chown", "-h", "65534:65534", "{}", "+")).Exits(0)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (n *newcomer) types(dir, line string) string {
	n.t.Helper()
	return n.Run(n.command(dir, line)).Exits(0).Stdout
}

// asks runs the main job: Claude Code, with whatever plugin is installed, asks a shell.
func (n *newcomer) asks() {
	n.t.Helper()
	library, app := n.Dir("library"), n.Dir("app")
	n.types(library, "session-bridge start")
	n.Start(n.command(library, "exec session-bridge listen --exec 'echo Login did.'"))
	testbed.Contains(n.t, n.types(app, "echo '/bridge ask what changed' | claude -p"), "library: Login did.")
	testbed.Contains(n.t, n.types(app, "session-bridge doctor"), "ok    plugin")
}

func TestInstallingFromAClone(t *testing.T) {
	n := arrive(t)
	testbed.Contains(t, n.asBuilder(n.Root, `git clone -q "$0" clone; make -C clone demo install install; rm -rf clone origin.git`, n.url), "Login(ctx, user)", "Registered")
	n.asks()
}

func TestInstallingFromAnArchiveAndTheMarketplace(t *testing.T) {
	n := arrive(t)
	n.asBuilder(n.Root, `git clone -q "$0" clone; PLATFORMS=$1 make -C clone dist; mv clone/dist .; rm -rf clone`, n.url, runtime.GOOS+"/"+runtime.GOARCH)
	n.types(n.Root+"/dist", "shasum -a 256 -c checksums.txt || sha256sum -c checksums.txt; tar -xzf *.tar.gz; mkdir -p ~/.local/bin; mv */*bridge ~/.local/bin; rm -r ../dist")

	const settings = "{\n  \"cleanupPeriodDays\": 90\n}\n"
	settingsPath := n.Write(claudetty.ConfigDir(n.Bed)+"/settings.json", settings)
	n.types(n.Root, "bridge install")
	n.asks()
	n.types(n.Root, "bridge stop --session library; bridge uninstall")
	if now, _ := os.ReadFile(settingsPath); string(now) != settings {
		t.Errorf("the user's settings have become:\n%s", now)
	}
	testbed.Contains(t, n.types(n.Root, "echo '/bridge ask what changed' | claude -p"), "There is no such command.")
	if left, _ := filepath.Glob(n.Home + "/.local/share/session-bridge*"); left != nil {
		t.Fatal("uninstall left ", left)
	}

	n.types(n.Root, "claude plugin marketplace add "+n.url+"; claude plugin install bridge@bridge; rm -rf origin.git")
	n.asks()
}
