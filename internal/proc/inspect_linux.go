package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Environ returns the environment that a process was started with, or nil.
func Environ(pid int) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

// Folder returns a process's working folder, or "".
func Folder(pid int) string {
	path, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	return path
}

// OpenFiles returns the paths of the files that a process has open.
func OpenFiles(pid int) (paths []string) {
	folder := "/proc/" + strconv.Itoa(pid) + "/fd/"
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if path, err := os.Readlink(folder + entry.Name()); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// Listener finds the process of this user that listens on an IPv4 port.
func Listener(port int) (ID, bool) {
	const addressField, stateField, inodeField, listening = 1, 3, 9, "0A"
	table, _ := os.ReadFile("/proc/net/tcp")
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) <= inodeField || fields[stateField] != listening || !strings.HasSuffix(fields[addressField], fmt.Sprintf(":%04X", port)) {
			continue
		}
		entries, _ := os.ReadDir("/proc")
		for _, entry := range slices.Backward(entries) {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && slices.Contains(OpenFiles(pid), "socket:["+fields[inodeField]+"]") {
				return Find(pid)
			}
		}
	}
	return ID{}, false
}
