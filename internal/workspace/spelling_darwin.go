package workspace

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func asStored(path string) string { return respell(path, storedPath) }

// storedPath gives "" for what can't be opened, and for a device or a pipe, which opening could disturb.
func storedPath(path string) string {
	if info, err := os.Stat(path); err != nil || (!info.IsDir() && !info.Mode().IsRegular()) {
		return ""
	}
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var found [unix.PathMax]byte
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&found))); errno != 0 {
		return ""
	}
	return unix.ByteSliceToString(found[:])
}
