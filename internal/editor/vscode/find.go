package vscode

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"session-bridge/internal/statedir"
)

// Protocol is the version of the requests between this package and the extension.
const Protocol = 1

// record is what the extension writes to make its window known.
type record struct {
	Protocol int
	Name     string
	Version  string
	Host     string
	Socket   string
	Folders  []string
	Used     int64
}

// Find connects to every window whose extension runs, and removes the records of those that have gone.
func Find(dir statedir.Dir) (windows []*Window) {
	for _, name := range statedir.Names(dir.Editors()) {
		var found record
		path := dir.Editors(name)
		if !strings.HasPrefix(name, "vscode-") || !strings.HasSuffix(name, ".json") || statedir.ReadJSON(path, &found) != nil {
			continue
		}
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: found.Socket, Net: "unix"})
		switch {
		case err == nil:
			found.Folders = slices.DeleteFunc(found.Folders, func(folder string) bool { return !filepath.IsAbs(folder) })
			windows = append(windows, newWindow(found, conn))
		case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.ENOENT):
			// A container's window looks just as dead from outside.
			if host, _ := os.Hostname(); host == found.Host {
				_ = os.Remove(path)
				_ = os.Remove(strings.TrimSuffix(path, ".json") + ".sock")
			}
		}
	}
	return windows
}
