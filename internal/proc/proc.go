// Package proc identifies processes, and ends groups of them, in ways that a reused pid can't fool.
package proc

import (
	"context"
	"os"
	"sync"
	"time"

	"session-bridge/internal/statedir"
)

// ID names one process for good.
type ID struct {
	// This field forbids ==, which would tell a process from itself once its host is renamed. Use Is.
	_ [0]func()

	PID int `json:"pid"`
	// Start is the process's start time, in the system's own unit.
	Start string `json:"start"`
	Place
}

// Is reports whether two ids name the same process.
func (id ID) Is(other ID) bool {
	sameBoot := id.Boot == other.Boot || id.Boot == "" || other.Boot == ""
	return id.PID == other.PID && id.Start == other.Start && id.Namespace == other.Namespace && sameBoot
}

// Place is where a pid has its meaning. A field is empty where the system, or a sandbox, does not tell.
type Place struct {
	// Host is the machine's name, which a Mac changes with the network.
	Host string `json:"host"`
	// Machine is a digest of the machine's id with Boot, by which a machine knows its own earlier boots. Release 1.0.0 does not record it.
	Machine   string `json:"machine,omitempty"`
	Boot      string `json:"boot"`
	Namespace string `json:"namespace"`
}

// Here is this process's Place.
var Here = sync.OnceValue(func() Place {
	here := Place{Boot: bootID(), Namespace: pidNamespace()}
	here.Host, _ = os.Hostname()
	here.Machine = machineDigest(here.Boot)
	return here
})

// machineDigest is "" if the machine has no id. Other programs rely on the id itself staying private.
func machineDigest(boot string) string {
	id := machineID()
	if len(id) == 0 {
		return ""
	}
	return statedir.Digest("bridge " + boot + " " + string(id))
}

// info is what the system says of a running process.
type info struct {
	start     string
	parent    int
	suspended bool
}

// Find identifies the running process with that pid. A zombie is not running.
func Find(pid int) (ID, bool) {
	found, ok := describe(pid)
	if !ok {
		return ID{}, false
	}
	return ID{PID: pid, Start: found.start, Place: Here()}, true
}

// Parent returns the pid of a process's parent, or 0.
func Parent(pid int) int {
	found, _ := describe(pid)
	return found.parent
}

// Descendants returns the running processes below this one.
func Descendants() []ID {
	children := childrenByParent()
	var found []ID
	for pending := []int{os.Getpid()}; len(pending) > 0; pending = pending[1:] {
		for _, pid := range children[pending[0]] {
			pending = append(pending, pid)
			if id, ok := Find(pid); ok {
				found = append(found, id)
			}
		}
		delete(children, pending[0])
	}
	return found
}

// Life is what can be told about a process from here.
type Life int

// A process on another host or in another pid namespace is Unknowable.
const (
	Unknowable Life = iota
	Running
	Ended
)

// Life tells whether the process still runs.
func (id ID) Life() Life {
	life, _ := id.Inspect()
	return life
}

// Inspect is Life that also tells whether a running process is suspended, as by Ctrl+Z.
func (id ID) Inspect() (life Life, suspended bool) { return id.inspectFrom(Here(), machineDigest) }

func (id ID) inspectFrom(here Place, digest func(boot string) string) (life Life, suspended bool) {
	if id.Boot != here.Boot {
		sameMachine := id.Host == here.Host || (id.Machine != "" && id.Machine == digest(id.Boot))
		if sameMachine && id.Boot != "" && here.Boot != "" {
			return Ended, false // The machine has restarted.
		}
		return Unknowable, false
	}
	if id.Namespace != here.Namespace {
		return Unknowable, false
	}
	if found, ok := describe(id.PID); ok && found.start == id.Start {
		return Running, found.suspended
	}
	return Ended, false
}

// While returns a context that ends within a second of the process.
func (id ID) While(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		defer cancel()
		if awaitExit(ctx, id) {
			return
		}
		tick := time.NewTicker(time.Second / 2)
		defer tick.Stop()
		for id.Life() != Ended {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
			}
		}
	}()
	return ctx, cancel
}
