package browser

import (
	"fmt"

	"session-bridge/internal/text"
)

// Opened describes a browser that was launched or attached to.
type Opened struct {
	Product  string `json:"product"`
	Attached bool   `json:"attached"`
	// Reused says that the browser was open already.
	Reused   bool   `json:"reused"`
	Headless bool   `json:"headless"`
	Profile  string `json:"profile,omitempty"`
	Shared   bool   `json:"shared"`
	PID      int    `json:"pid,omitempty"`
	// Endpoint is the URL of its debugging port, if it has one.
	Endpoint string `json:"endpoint,omitempty"`
	// Navigation is to the URL that a launch was given, and Tabs are those of an attached browser.
	Navigation *Outcome `json:"navigation,omitempty"`
	Tabs       []Tab    `json:"tabs,omitempty"`
	// Debugger says whether the editor's breakpoints work in it.
	Debugger string `json:"debugger,omitempty"`
}

func (o Opened) kind() string {
	switch product := text.Excerpt(o.Product, 60); {
	case o.Attached:
		return product + " at " + o.Endpoint
	case o.Headless:
		return product + ", headless, " + o.profileName()
	default:
		return product + " in a window, " + o.profileName()
	}
}

func (o Opened) profileName() string {
	if o.Profile == "" {
		return "throwaway profile"
	}
	return "profile " + o.Profile
}

// Text renders the browser for a model.
func (o Opened) Text() string {
	line := "Launched " + o.kind()
	if o.Reused {
		line = "Already open: " + o.kind()
	} else if o.Attached {
		line = "Attached to " + o.kind()
	}
	if !o.Attached {
		line += fmt.Sprintf(", pid %d", o.PID)
		if o.Endpoint != "" {
			line += ", debugging port " + o.Endpoint
		}
	}
	line += map[bool]string{true: ". Peers may read it if this session shares its browser with them.", false: ". Not shared with peers."}[o.Shared]
	if o.Debugger != "" {
		line += "\n" + o.Debugger
	}
	if o.Navigation != nil {
		line += "\n" + o.Navigation.Text()
	}
	if o.Tabs != nil {
		line += "\n" + Tabs{o.Tabs}.Text()
	}
	return line
}
