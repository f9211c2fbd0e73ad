package tool

import (
	"encoding/json"
	"fmt"
	"unicode/utf16"
)

// MaxText is the most characters that a model gets from one call.
const MaxText = 40_000

// Output is a successful call's result.
type Output struct {
	// Result is the handler's own value, or stands for that of a peer. Both marshal to the tool's JSON.
	Result Result

	handovers []func(Handover)
}

// Text is the result for a model, within MaxText.
func (o *Output) Text() string { return Cap(o.Result.Text()) }

// Images are the result's pictures, if it has any.
func (o *Output) Images() []Image {
	if illustrated, ok := o.Result.(Illustrated); ok {
		return illustrated.Images()
	}
	return nil
}

// Cap cuts text to MaxText, counted as JavaScript does, and says so.
func Cap(s string) string {
	const kept = MaxText - 200
	units, cut := 0, 0
	for offset, r := range s {
		if units <= kept {
			cut = offset
		}
		if units += utf16.RuneLen(r); units > MaxText {
			return fmt.Sprintf("%s\n[Cut: %d more bytes. Ask for less at a time, or get all of it with `bridge call --json`.]", s[:cut], len(s)-cut)
		}
	}
	return s
}

// Handover is what became of a result on its way to the caller.
type Handover int

const (
	// Handed is a result that was written whole. It may still turn out Doubtful, if a cancellation was already on its way.
	Handed Handover = iota
	// Withheld is a result of which nothing was written, so its mail goes back to the inbox as it was.
	Withheld
	// Doubtful is a result that the caller may or may not have read, so its mail is delivered again, marked as such.
	Doubtful
)

// ReportHandover tells the handler what became of its result. Every transport calls it after writing.
func (o *Output) ReportHandover(outcome Handover) {
	for _, report := range o.handovers {
		report(outcome)
	}
}

// Watched reports whether the handler asked to be told of the handover.
func (o *Output) Watched() bool { return len(o.handovers) > 0 }

// Relayed is a result that ran in a peer's process.
type Relayed struct {
	JSON     json.RawMessage `json:"json"`
	Rendered string          `json:"text"`
	Pictures []Image         `json:"images,omitempty"`
}

type relayedResult struct{ *Relayed }

func (r relayedResult) Text() string                 { return r.Rendered }
func (r relayedResult) Images() []Image              { return r.Pictures }
func (r relayedResult) MarshalJSON() ([]byte, error) { return r.JSON, nil }

// Relay packs the output for the peer that asked.
func (o *Output) Relay() (*Relayed, error) {
	encoded, err := json.Marshal(o.Result)
	return &Relayed{JSON: encoded, Rendered: o.Text(), Pictures: o.Images()}, err
}

// Decode fills value from the result's JSON, wherever the tool ran.
func (o *Output) Decode(value any) error {
	encoded, err := json.Marshal(o.Result)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, value)
}
