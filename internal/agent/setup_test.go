package agent

import (
	"os/exec"
	"testing"
)

func TestAHookDoesNothingWithoutItsLauncher(t *testing.T) {
	setup := Setup{Launcher: t.TempDir() + "/it's $here"}
	expect := func(want string) {
		t.Helper()
		if out, err := exec.Command("/bin/sh", "-c", setup.HookLine("x")).CombinedOutput(); err != nil || string(out) != want {
			t.Errorf("got %q, %v", out, err)
		}
	}
	expect("")
	if err := (Files{setup.Launcher: `echo "$@"`}).Write(); err != nil {
		t.Fatal(err)
	}
	expect("hook --agent x\n")
}
