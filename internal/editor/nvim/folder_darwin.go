package nvim

import "net"

// folderOfPeer would need cgo on macOS, so there Neovim has to be asked.
func folderOfPeer(*net.UnixConn) string { return "" }
