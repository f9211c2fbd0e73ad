package jobs

import "golang.org/x/sys/unix"

// adoptOrphans has no counterpart here, so a daemon that has left both its
// parent and the job's process group outlives the job.
func adoptOrphans() {}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range processes {
		children[int(p.Eproc.Ppid)] = append(children[int(p.Eproc.Ppid)], int(p.Proc.P_pid))
	}
	return children
}
