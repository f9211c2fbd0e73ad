package vscodebed

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"session-bridge/internal/testbed"
)

// AddDeadWindows leaves what killed windows on a folder do: a record that was
// used last, and for every other one a socket on which nobody listens.
func AddDeadWindows(bed *testbed.Bed, folder string, count int) {
	host, _ := os.Hostname()
	for i := range count {
		name := filepath.Join(bed.State, "editors", fmt.Sprint("vscode-dead", i))
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: name + ".sock"})
		testbed.Must(bed.T, err)
		listener.SetUnlinkOnClose(i%2 == 0)
		testbed.Must(bed.T, listener.Close())
		record, _ := json.Marshal(testbed.Args{"protocol": 1, "host": host, "socket": name + ".sock", "folders": []string{folder}, "used": 1 << 50})
		bed.Write(name+".json", string(record))
	}
}
