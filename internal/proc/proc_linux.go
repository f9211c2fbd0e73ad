package proc

import (
	"bytes"
	"context"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The places of fields in what stat returns.
const stateField, parentField, startField = 0, 1, 19

// stat returns the fields that follow the command's name, which may hold anything, or nil.
func stat(pid int) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	line := string(data)
	if fields := strings.Fields(line[strings.LastIndexByte(line, ')')+1:]); len(fields) > startField {
		return fields
	}
	return nil
}

func describe(pid int) (info, bool) {
	fields := stat(pid)
	if fields == nil || fields[stateField] == "Z" || fields[stateField] == "X" {
		return info{}, false
	}
	parent, _ := strconv.Atoi(fields[parentField])
	return info{start: fields[startField], parent: parent, suspended: fields[stateField] == "T"}, true
}

// Args returns a process's command line, or nil.
func Args(pid int) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if fields := stat(pid); fields != nil {
			parent, _ := strconv.Atoi(fields[parentField])
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}

// adoptOrphans makes a process whose parent dies our child, so that a daemon stays a descendant.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func bootID() string {
	data, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(data))
}

func machineID() []byte {
	id, _ := os.ReadFile("/etc/machine-id")
	return bytes.TrimSpace(id)
}

func pidNamespace() string {
	link, _ := os.Readlink("/proc/self/ns/pid")
	return link
}

// awaitExit blocks, without polling, until the process or ctx ends. It returns
// false if the kernel can't do that.
func awaitExit(ctx context.Context, id ID) bool {
	fd, err := unix.PidfdOpen(id.PID, unix.PIDFD_NONBLOCK)
	if err != nil {
		return false
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	conn, err := file.SyscallConn()
	if err != nil {
		return false
	}
	return conn.Read(func(uintptr) bool { return id.Life() == Ended }) == nil
}

// Load is how many processes wanted a processor, on average, in the last minute; 0 if that can't be told.
func Load() float64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return float64(info.Loads[0]) / (1 << unix.SI_LOAD_SHIFT)
}
