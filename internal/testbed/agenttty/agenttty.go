// Package agenttty runs any agent's real client on a terminal in a testbed.Bed, against a scripted API.
// Codex leaves a daemon, so its tests must be testbed.Isolated.
package agenttty

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// Agent is how one agent's client is set up and driven, and how its model calls tools.
type Agent struct {
	// Name is that of its program.
	Name string
	// configure points the client at the API, and spares it the dialogs of a first start in the folders.
	configure func(bed *testbed.Bed, api *modelapi.Server, folders []string)
	// flags let it edit files and ask about the rest. With unasking in their place, it asks about nothing.
	flags, unasking []string

	// ready is on the screen once it takes input, and Dialog while it asks whether a tool may run.
	// TrustDialog is there while it asks about mesh_trust.
	ready, Dialog, TrustDialog string
	// New is the command that begins an empty conversation, and Quit the one that ends the client.
	New, Quit string
	// Resume are the arguments with which it goes on with the folder's last conversation.
	Resume []string

	// Bridge calls one of bridge's tools, Write makes a file, and Shell runs a command.
	Bridge func(tool string, input map[string]any) modelapi.Reply
	Write  func(path, content string) modelapi.Reply
	Shell  func(command string) modelapi.Reply
	// Read is set for a client that overwrites only what its model has read.
	Read func(path string) modelapi.Reply
}

// All are the agents that the tests know.
var All = []*Agent{Claude, Codex, OpenCode, Gemini}

// Offer puts the agent's program, and no other agent's but Claude Code's, on the Bed's PATH.
func (a *Agent) Offer(bed *testbed.Bed) {
	bed.T.Helper()
	if a.Name == "claude" {
		testbed.Program(bed.T, a.Name)
		return
	}
	program := filepath.Join(testbed.Checkout(), ".tools", "agents", a.Name)
	if _, err := exec.LookPath(program); err != nil {
		testbed.Unavailable(bed.T, a.Name+" is missing; `make test` fetches it")
	}
	folder := bed.Dir("bin-" + a.Name)
	testbed.Must(bed.T, os.Symlink(program, filepath.Join(folder, a.Name)))
	bed.Setenv("PATH", strings.Join([]string{folder, bed.Getenv("PATH"), filepath.Dir(testbed.Program(bed.T, "node"))}, ":"))
}

// Use is Offer for an agent whose clients will run in those folders. Whatever else they would fetch ends at the API too.
func (a *Agent) Use(bed *testbed.Bed, api *modelapi.Server, folders ...string) {
	bed.T.Helper()
	a.Offer(bed)
	for _, key := range []string{"HTTPS_PROXY", "https_proxy"} {
		bed.Setenv(key, api.URL)
	}
	bed.Setenv("NO_PROXY", "127.0.0.1,localhost")
	a.configure(bed, api, folders)
}

// Unasking returns the agent with clients that approve every tool by themselves.
func (a Agent) Unasking() *Agent {
	a.flags = a.unasking
	return &a
}

// Client is an agent's interactive client.
type Client struct {
	*claudetty.Client
	agent *Agent
}

// Start runs the client, and waits until it takes input. As a user would, it trusts hooks that need a review.
func (a *Agent) Start(bed *testbed.Bed, dir string, args ...string) *Client {
	bed.T.Helper()
	c := &Client{claudetty.StartProgram(bed, dir, slices.Concat([]string{"env", a.Name}, args, a.flags)...), a}
	var nextTry time.Time
	c.WaitUntil("its input line", func(screen string) bool {
		if review := strings.Contains(screen, "Trust all and continue"); review && time.Now().After(nextTry) {
			c.Press("2", "Enter")
			nextTry = time.Now().Add(time.Second)
		} else if !review {
			return strings.Contains(screen, a.ready)
		}
		return false
	})
	return c
}

// Draft enters text without submitting it, and again if need be: a client drops keys while it loads a conversation.
func (c *Client) Draft(text string) {
	c.Press("-l", "--", text)
	typed := time.Now()
	c.WaitUntil("the typed text", func(screen string) bool {
		if !strings.Contains(screen, text) && time.Since(typed) > 5*time.Second {
			c.Press("C-u")
			c.Press("-l", "--", text)
			typed = time.Now()
		}
		return strings.Contains(screen, text)
	})
}

// Submit enters a line that is not on the screen yet, and presses Enter until it has had its effect.
func (c *Client) Submit(line string, done func() bool) {
	c.Draft(line)
	// A client takes an Enter that comes right after other keys for part of a paste.
	time.Sleep(200 * time.Millisecond)
	c.PressUntil("Enter", "the effect of "+line, func(string) bool { return done() })
}

// Quit ends the client in good order.
func (c *Client) Quit() { c.Submit(c.agent.Quit, c.Ended) }
