package proc

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// Grace is how long a Group's members have between SIGTERM and SIGKILL.
const Grace = 2 * time.Second

// keeperScript sends its own group each signal whose number it reads, and ends
// the group when its input ends. It ignores what a member or the terminal may
// send to the whole group.
const keeperScript = `trap '' HUP INT QUIT TERM TSTP TTIN TTOU
exec >/dev/null
while read -r signal; do kill -"$signal" 0; done
kill -TERM 0; sleep "$1"; kill -KILL 0`

// Group is a process group that ends with this process, even after kill -9.
//
// Its leader is a shell, the keeper, that reads a pipe from us. Only the keeper
// sends signals, and only to its own group, so none can reach a stranger that
// has got the group's number. A process that leaves the group is not followed.
//
// The zero value is ready, and is safe for concurrent use.
type Group struct {
	mu sync.Mutex
	// lifeline is the keeper's input, or nil while there is no keeper.
	lifeline *os.File
	id       int
}

// Start starts cmd in the group, and replaces its SysProcAttr. If the group has
// ended, a new one begins.
func (g *Group) Start(cmd *exec.Cmd) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.tell(0) {
		if err := g.startKeeper(); err != nil {
			return err
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	return cmd.Start()
}

func (g *Group) startKeeper() error {
	g.cutLifeline()
	input, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	ready, output, err := os.Pipe()
	if err != nil {
		_ = lifeline.Close()
		return err
	}
	defer ready.Close()
	keeper := exec.Command("/bin/sh", "-c", keeperScript, "bridge-keeper", fmt.Sprint(Grace.Seconds()))
	keeper.Dir, keeper.Env, keeper.Stdin, keeper.Stdout = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}, input, output
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err = keeper.Start()
	_ = output.Close()
	if err != nil {
		_ = lifeline.Close()
		return err
	}
	go func() { _ = keeper.Wait() }()
	// The keeper closes its output once a member's signal can no longer end it.
	_, _ = ready.Read(make([]byte, 1))
	g.lifeline, g.id = lifeline, keeper.Process.Pid
	return nil
}

// Signal has the signal sent to every member, and does not wait for that.
func (g *Group) Signal(signal syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.tell(signal); signal == syscall.SIGKILL {
		g.cutLifeline()
	}
}

// End has every member sent SIGTERM, and after Grace SIGKILL. It does not wait.
func (g *Group) End() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cutLifeline()
}

// tell reports whether there is a keeper to send the signal.
func (g *Group) tell(signal syscall.Signal) bool {
	if g.lifeline == nil {
		return false
	}
	_, err := fmt.Fprintln(g.lifeline, int(signal))
	return err == nil
}

func (g *Group) cutLifeline() {
	if g.lifeline != nil {
		_ = g.lifeline.Close()
		g.lifeline = nil
	}
}
