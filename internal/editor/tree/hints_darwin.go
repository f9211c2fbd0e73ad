package tree

import (
	"os"
	"syscall"
	"time"
)

// hints know nothing on macOS, where watching costs a descriptor for every file.
type hints struct{}

func newHints() *hints { return nil }

func (*hints) close() {}

func (*hints) watch(string) {}

func (*hints) drain() (touched map[string]bool, reliable bool) { return nil, false }

func changeTime(info os.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
