package proc

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func describe(pid int) (info, bool) {
	const stopped, zombie = 4, 5
	found, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(found.Proc.P_pid) != pid || found.Proc.P_stat == zombie {
		return info{}, false
	}
	start := fmt.Sprintf("%d%06d", found.Proc.P_starttime.Sec, found.Proc.P_starttime.Usec)
	return info{start: start, parent: int(found.Eproc.Ppid), suspended: found.Proc.P_stat == stopped}, true
}

// Args returns a process's command line, or nil.
func Args(pid int) []string {
	args, _ := startWords(pid)
	return args
}

// startWords returns a process's command line, and the words that follow it.
func startWords(pid int) (args, later []string) {
	// The value is the count of arguments, the program's path, padding, the arguments and the environment.
	raw, _ := unix.SysctlRaw("kern.procargs2", pid)
	if len(raw) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(len(words), int(binary.NativeEndian.Uint32(raw)))
	return words[:count], words[count:]
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range processes {
		children[int(p.Eproc.Ppid)] = append(children[int(p.Eproc.Ppid)], int(p.Proc.P_pid))
	}
	return children
}

// adoptOrphans does nothing, since macOS can't: a daemon is no longer a descendant.
func adoptOrphans() {}

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// machineID is the hardware's UUID. x/sys has no wrapper for gethostuuid(2).
func machineID() []byte {
	var id [16]byte
	wait := unix.Timespec{Sec: 1}
	_, _, errno := syscall.Syscall(syscall.SYS_GETHOSTUUID, uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(&wait)), 0)
	if errno != 0 {
		return nil
	}
	return id[:]
}

func pidNamespace() string { return "" }

func awaitExit(context.Context, ID) bool { return false }

// Load is how many processes wanted a processor, on average, in the last minute; 0 if that can't be told.
func Load() float64 {
	// struct loadavg is three uint32, and after padding their int64 scale.
	raw, _ := unix.SysctlRaw("vm.loadavg")
	if len(raw) != 24 {
		return 0
	}
	return float64(binary.NativeEndian.Uint32(raw)) / float64(max(binary.NativeEndian.Uint64(raw[16:]), 1))
}
