package browser

import (
	"fmt"
	"net/url"
	"strings"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/trace"
	"session-bridge/internal/text"
)

const (
	shownTasks     = 3
	shownFunctions = 6
	shownRequests  = 3
	// A profile's text stays under 4 KB: its lines share profileBytes, and its notes profileNoteBytes.
	profileBytes     = 3000
	profileNoteBytes = 500
)

// Profile says where a page's time went.
type Profile struct {
	Page Tab `json:"page"`
	// Path is the trace, for the Performance panel of DevTools. Milliseconds is its length.
	Path         string `json:"path"`
	Milliseconds int    `json:"milliseconds"`
	// Load is about the page's last load, even if that was before the recording.
	Load *Load `json:"load,omitempty"`
	trace.Summary
	RequestCount int               `json:"requestCount"`
	RequestBytes int               `json:"requestBytes"`
	Unanswered   int               `json:"unanswered"`
	Slowest      []capture.Request `json:"slowestRequests"`
	Largest      []capture.Request `json:"largestRequests"`
	Notes        []string          `json:"notes"`
}

// Load has the milliseconds from the start of a navigation to each milestone, or 0 for one that has not come.
type Load struct {
	FirstByte        float64 `json:"firstByteMs"`
	FirstPaint       float64 `json:"firstPaintMs"`
	LargestPaint     float64 `json:"largestPaintMs"`
	LargestElement   string  `json:"largestElement"`
	DOMContentLoaded float64 `json:"domContentLoadedMs"`
	Loaded           float64 `json:"loadMs"`
	// LayoutShift is the Cumulative Layout Shift, and Shifts are the largest single ones.
	LayoutShift float64 `json:"layoutShift"`
	Shifts      []struct {
		At      float64 `json:"atMs"`
		Score   float64 `json:"score"`
		Element string  `json:"element"`
	} `json:"shifts"`
}

// Text renders the profile for a model.
func (p Profile) Text() string {
	lines := append(p.Load.lines(), fmt.Sprintf("Scripts took %d ms, styles and layout %d ms.", p.Script, p.Layout))
	for _, cost := range p.Functions {
		if cost.Milliseconds*100 >= p.Script {
			lines = append(lines, " "+describeCost(cost))
		}
	}
	lines = append(lines, fmt.Sprintf("Long tasks: %d", p.LongTaskCount))
	for _, task := range p.LongTasks {
		line := fmt.Sprintf(" %d ms at %d ms", task.Milliseconds, task.At)
		if task.CPU*2 < task.Milliseconds {
			line += fmt.Sprintf(", only %d ms on the CPU", task.CPU)
		}
		if task.Layout*10 >= task.Milliseconds {
			line += fmt.Sprintf(", %d ms of layout", task.Layout)
		}
		if task.Mostly != nil {
			line += ", " + describeCost(*task.Mostly)
		} else if task.Step != "" {
			line += ", " + task.Step
		}
		lines = append(lines, line)
	}
	lines = append(lines, p.requestLines()...)
	for i, line := range lines {
		lines[i] = text.ForModel(text.Line(line))
	}
	for width := 300; len(strings.Join(lines, "\n")) > profileBytes; width -= 20 {
		for i, line := range lines {
			if len(line) > width {
				lines[i] = text.Head(line, width-len("…")) + "…"
			}
		}
	}
	notes := text.Clip(text.ForModel(strings.Join(p.Notes, "\n")), profileNoteBytes)
	const format = "Recorded %d ms, for the Performance panel of DevTools: %s\n%s\n%s"
	return strings.TrimSpace(fmt.Sprintf(format, p.Milliseconds, p.Path, text.Fence(strings.Join(lines, "\n")), notes))
}

func (l *Load) lines() []string {
	if l == nil {
		return nil
	}
	var reached []string
	for _, milestone := range []struct {
		name string
		ms   float64
	}{
		{"first byte", l.FirstByte}, {"DOMContentLoaded", l.DOMContentLoaded}, {"load", l.Loaded},
		{"first paint", l.FirstPaint}, {"largest paint", l.LargestPaint},
	} {
		if milestone.ms > 0 {
			reached = append(reached, fmt.Sprintf("%s %.0f", milestone.name, milestone.ms))
		}
	}
	lines := []string{"Load, in ms: " + strings.Join(reached, ", "), fmt.Sprintf("Layout shift: %.2g", l.LayoutShift)}
	if l.LargestElement != "" {
		lines[0] += " (" + l.LargestElement + ")"
	}
	for _, shift := range l.Shifts {
		lines = append(lines, fmt.Sprintf(" %.2g at %.0f ms %s", shift.Score, shift.At, shift.Element))
	}
	return lines
}

func describeCost(c trace.Cost) string {
	line := fmt.Sprintf("%d ms in %s", c.Milliseconds, c.Library)
	if c.Function != nil && c.Library != "" {
		line += ", called by "
	}
	if c.Function != nil {
		line += c.Function.InFunction()
	}
	return line
}

func (p Profile) requestLines() []string {
	lines := []string{fmt.Sprintf("Requests: %d, %s", p.RequestCount, kilobytes(p.RequestBytes))}
	if p.Unanswered > 0 {
		lines[0] += fmt.Sprintf(", %d still unanswered", p.Unanswered)
	}
	origin := ""
	if page, err := url.Parse(p.Page.URL); err == nil && page.Host != "" {
		origin = page.Scheme + "://" + page.Host + "/"
	}
	name := func(r capture.Request) string {
		if path, ok := strings.CutPrefix(r.URL, origin); ok && origin != "" {
			return r.ID + " /" + path
		}
		return r.ID + " " + r.URL
	}
	for _, r := range p.Slowest {
		line := fmt.Sprintf(" slow: %d ms", r.Milliseconds)
		if r.Timing != nil {
			line += fmt.Sprintf(" (server %d)", r.Timing.Wait)
		}
		lines = append(lines, line+" "+text.Excerpt(name(r), 100))
	}
	for _, r := range p.Largest {
		lines = append(lines, " large: "+kilobytes(r.Bytes)+" "+text.Excerpt(name(r), 100))
	}
	return lines
}

func kilobytes(n int) string { return fmt.Sprintf("%d KB", (n+1023)/1024) }
