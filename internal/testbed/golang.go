package testbed

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// UseGo lets the Bed's programs, such as gopls, run this Go without a network.
// They keep the build cache, since a new one would cost each test many seconds.
func (b *Bed) UseGo() {
	b.T.Helper()
	output, err := exec.Command("go", "env", "GOROOT", "GOCACHE").Output()
	Must(b.T, err)
	root, cache, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	b.Setenv("PATH", b.Getenv("PATH")+":"+filepath.Join(root, "bin"))
	b.Setenv("GOCACHE", cache)
	b.Setenv("GOPLSCACHE", filepath.Join(Checkout(), "build", "gopls-cache"))
	b.Setenv("GOPROXY", "off")
	b.Write(filepath.Join(b.Home, ".config", "go", "telemetry", "mode"), "off")
}
