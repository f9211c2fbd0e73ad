package jobs

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"session-bridge/internal/statedir"
)

// adoptOrphans makes a process whose parent dies our child, so that a daemon stays a descendant.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	for _, name := range statedir.Names("/proc") {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + name + "/stat")
		// The state and the parent follow the command's name, which may hold anything.
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}
