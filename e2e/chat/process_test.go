package chat

import (
	"io"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// panel plays the extension's part, for what needs no window.
type panel struct {
	*testbed.Process

	t     *testing.T
	stdin io.WriteCloser
}

func openPanel(t *testing.T, bed *testbed.Bed, flags ...string) panel {
	cmd := bed.Command(bed.Dir("app"), testbed.Binary(t), append([]string{"extension", "chat"}, flags...)...)
	stdin, err := cmd.StdinPipe()
	testbed.Must(t, err)
	p := panel{bed.Start(cmd), t, stdin}
	t.Cleanup(func() {
		_ = stdin.Close()
		p.Wait()
	})
	return p
}

// turn sends the lines, and returns the events up to the turn's end.
func (p panel) turn(lines string) string {
	before := len(p.Stdout.String())
	_, _ = io.WriteString(p.stdin, lines+"\n")
	testbed.Eventually(p.t, "the turn's end", func() bool { return p.Ended() || strings.Contains(p.Stdout.String()[before:], `"done"`) })
	return p.Stdout.String()[before:]
}

func TestAConversationThatIsOpenElsewhereIsCopied(t *testing.T) {
	bed := testbed.New(t)
	api := modelapi.Start(t, func(modelapi.Request) modelapi.Reply { return modelapi.Say("Noted.") })
	claudetty.Use(bed, api)
	first := openPanel(t, bed)
	first.turn(`{"prompt": "The word is quince."}`)
	original := api.WaitForText("quince").SessionID
	testbed.Contains(t, openPanel(t, bed, "--resume", original).turn(`{"prompt": "Which word?"}`), "open elsewhere", "Noted.")
	if copied := api.WaitForText("Which word?"); copied.SessionID == original || !strings.Contains(copied.Text, "quince") {
		t.Errorf("no copy of %s: %s", original, copied)
	}
}

func TestATurnCanBeCancelledBeforeItBegins(t *testing.T) {
	bed := testbed.New(t)
	claudetty.Use(bed, modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		if !r.Brings("again") {
			<-r.Done
		}
		return modelapi.Say("Here.")
	}))
	p := openPanel(t, bed)
	testbed.Lacks(t, p.turn(`{"prompt": "wait"}`+"\n"+`{"cancel": true}`), "error", "Here.")
	testbed.Contains(t, p.turn(`{"prompt": "again"}`), "Here.")
}

func TestALostConversationSaysSo(t *testing.T) {
	bed := testbed.New(t)
	claudetty.Use(bed, modelapi.Start(t, func(modelapi.Request) modelapi.Reply { return modelapi.Say("Never.") }))
	p := openPanel(t, bed, "--resume", "0b0e7c2e-8a57-4c0b-9d57-1f6f1d0c2a11")
	testbed.Contains(t, p.turn(`{"prompt": "hello"}`), "No conversation found", "Start a new chat")
}
