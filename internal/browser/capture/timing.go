package capture

import (
	"fmt"
	"math"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
)

// Timing divides a request's time into phases, in milliseconds.
type Timing struct {
	// Queued is the time in the browser before it was sent, less DNS and Connect, which includes TLS.
	Queued  int `json:"queuedMs"`
	DNS     int `json:"dnsMs"`
	Connect int `json:"connectMs"`
	// Wait lasts from sending until the response's headers, and Download from then to its end.
	Wait     int `json:"waitMs"`
	Download int `json:"downloadMs"`
}

// newTiming returns nil for a response that did not come from the network.
func newTiming(started cdp.MonotonicTime, t *network.ResourceTiming) *Timing {
	if t == nil || t.SendStart < 0 {
		return nil
	}
	span := func(from, to float64) int { return max(0, int(math.Round(to-from))) }
	timing := &Timing{
		DNS: span(t.DNSStart, t.DNSEnd), Connect: span(max(t.ConnectStart, t.DNSEnd), t.ConnectEnd),
		Wait: span(t.SendStart, t.ReceiveHeadersEnd),
	}
	timing.Queued = span(float64(started)*1000+float64(timing.DNS+timing.Connect), t.RequestTime*1000+t.SendStart)
	return timing
}

// ended returns the timing of a request that took so long in all.
func (t Timing) ended(milliseconds int) *Timing {
	t.Download = max(0, milliseconds-t.Queued-t.DNS-t.Connect-t.Wait)
	return &t
}

// String leaves out the phases that took no time.
func (t Timing) String() string {
	var parts []string
	for _, phase := range []struct {
		name string
		ms   int
	}{{"queued", t.Queued}, {"DNS", t.DNS}, {"connecting", t.Connect}, {"server", t.Wait}, {"download", t.Download}} {
		if phase.ms > 0 || phase.name == "server" {
			parts = append(parts, fmt.Sprintf("%s %d ms", phase.name, phase.ms))
		}
	}
	return strings.Join(parts, ", ")
}
