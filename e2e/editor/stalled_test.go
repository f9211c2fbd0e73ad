package editor

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// A window that has hung for long has a full queue of connections, here one of the smallest size.
func TestAWindowThatTakesNoConnectionsIsNamed(t *testing.T) {
	p, _ := headless(t, golang)
	folder := filepath.Join(p.bed.State, "editors")
	testbed.Must(t, os.MkdirAll(folder, statedir.DirMode))
	socket := filepath.Join(folder, "vscode-hung.sock")
	listener, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	testbed.Must(t, err)
	syscall.CloseOnExec(listener)
	defer syscall.Close(listener)
	testbed.Must(t, errors.Join(syscall.Bind(listener, &syscall.SockaddrUnix{Name: socket}), syscall.Listen(listener, 1)))
	for {
		conn, err := net.Dial("unix", socket)
		if err != nil {
			break
		}
		defer conn.Close()
	}
	record, err := json.Marshal(args{
		"protocol": vscode.Protocol, "name": "Visual Studio Code", "socket": socket, "folders": []string{p.root},
		"host": proc.Here().Host, "pid": os.Getpid(), "platform": runtime.GOOS,
	})
	testbed.Must(t, err)
	p.bed.Write(filepath.Join(folder, "vscode-hung.json"), string(record))

	guardCouldNotCheck(t, p)
	testbed.Contains(t, p.mcp.OK("editor_read", args{"file": p.source("calc")}), "Limit = 10", "has stopped answering", "headless")
}
