// Package proc identifies processes, and ends groups of them, in ways that a reused pid can't fool.
package proc

import (
	"context"
	"os"
	"sync"
	"time"
)

// ID names one process for good.
type ID struct {
	PID int `json:"pid"`
	// Start is the process's start time, in the system's own unit.
	Start string `json:"start"`
	Place
}

// Place is where a pid has its meaning.
type Place struct {
	Host      string `json:"host"`
	Boot      string `json:"boot"`
	Namespace string `json:"namespace"`
}

// Here is this process's Place.
var Here = sync.OnceValue(func() Place {
	host, _ := os.Hostname()
	return Place{Host: host, Boot: bootID(), Namespace: pidNamespace()}
})

// Find identifies the running process with that pid. A zombie is not running.
func Find(pid int) (ID, bool) {
	start, ok := startTime(pid)
	if !ok {
		return ID{}, false
	}
	return ID{PID: pid, Start: start, Place: Here()}, true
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
	here := Here()
	switch {
	case id.Boot != here.Boot && id.Host == here.Host:
		return Ended
	case id.Boot != here.Boot || id.Namespace != here.Namespace:
		return Unknowable
	}
	if start, ok := startTime(id.PID); ok && start == id.Start {
		return Running
	}
	return Ended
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
