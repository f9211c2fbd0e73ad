package nvim

import (
	"net"
	"os"
	"strconv"
	"syscall"
)

// folderOfPeer reads the working folder of the process behind a connection,
// which works while Neovim is too busy to say. It gives "" if it can't.
func folderOfPeer(conn *net.UnixConn) (folder string) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return ""
	}
	_ = raw.Control(func(fd uintptr) {
		if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			folder, _ = os.Readlink("/proc/" + strconv.Itoa(int(peer.Pid)) + "/cwd")
		}
	})
	return folder
}
