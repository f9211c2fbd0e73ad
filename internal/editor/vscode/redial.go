package vscode

import (
	"net"

	"session-bridge/internal/fault"
)

// Redial makes a second connection to the window, which outlives this one. The caller closes it.
func (w *Window) Redial() (*Window, error) {
	conn, err := net.Dial("unix", w.record.Socket)
	if err != nil {
		return nil, fault.New(fault.NoEditor, "%s has closed", w.record.Name).WithHint("If its window was reloading, try again.")
	}
	return newWindow(w.record, conn), nil
}

// Done is closed when the connection has ended.
func (w *Window) Done() <-chan struct{} { return w.conn.DisconnectNotify() }
