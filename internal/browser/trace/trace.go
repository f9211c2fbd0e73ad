// Package trace reads a browser's performance trace: its long tasks, and the functions that its time went to.
package trace

import (
	"cmp"
	"slices"

	"github.com/chromedp/cdproto/cdp/jsonv2"

	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/wire"
)

// Categories are what a trace must record to be read here and by the Performance panel of DevTools.
var Categories = []string{
	"devtools.timeline", "disabled-by-default-devtools.timeline", "disabled-by-default-devtools.timeline.frame",
	"v8.execute", "disabled-by-default-v8.cpu_profiler", "loading", "blink.user_timing", "blink.console",
}

// longTask is the time from which a task delays input noticeably. Times in a trace are microseconds.
const longTask = 50_000

type event struct {
	Name     string       `json:"name"`
	Process  int          `json:"pid"`
	Thread   int          `json:"tid"`
	Start    float64      `json:"ts"`
	Duration float64      `json:"dur"`
	CPU      float64      `json:"tdur"`
	ID       jsonv2.Value `json:"id"`
	Args     jsonv2.Value `json:"args"`
}

type thread struct{ process, id int }

// A node is a function at one place in the tree of calls.
type node struct {
	sources.Frame
	caller *node
}

// A sample says that a thread was running a node for a while.
type sample struct {
	*node
	start, duration float64
}

// Trace is a parsed trace.
type Trace struct {
	// start is when the page began to load, or else the recording.
	start   float64
	tasks   []event
	layouts []event
	// steps are the other things that took a thread a while.
	steps   []event
	samples map[thread][]sample
}

// Parse reads a trace in Chrome's JSON format.
func Parse(data []byte) (*Trace, error) {
	var file struct {
		Events []event `json:"traceEvents"`
	}
	if err := wire.Decode(data, &file); err != nil {
		return nil, err
	}
	slices.SortStableFunc(file.Events, func(a, b event) int { return cmp.Compare(a.Start, b.Start) })
	t, profiles, mainThreads := &Trace{samples: map[thread][]sample{}}, map[profileKey]*profile{}, map[thread]bool{}
	loading := false
	for _, e := range file.Events {
		var args struct {
			Name string `json:"name"`
			Data struct {
				URL       string `json:"documentLoaderURL"`
				MainFrame bool   `json:"isOutermostMainFrame"`
			} `json:"data"`
		}
		switch key := (profileKey{e.Process, string(e.ID)}); e.Name {
		case "thread_name":
			_ = wire.Decode(e.Args, &args)
			mainThreads[thread{e.Process, e.Thread}] = args.Name == "CrRendererMain"
		case "TracingStartedInBrowser":
			t.start = cmp.Or(t.start, e.Start)
		case "navigationStart":
			if _ = wire.Decode(e.Args, &args); args.Data.MainFrame && args.Data.URL != "" && !loading {
				t.start, loading = e.Start, true
			}
		case "RunTask":
			if e.Duration >= longTask {
				t.tasks = append(t.tasks, e)
			}
		case "Layout", "UpdateLayoutTree":
			t.layouts = append(t.layouts, e)
		case "Profile", "ProfileChunk":
			profiles[key] = cmp.Or(profiles[key], &profile{thread: thread{e.Process, e.Thread}, nodes: map[int]*node{}})
			profiles[key].add(e)
		default:
			if e.Duration >= longTask/4 {
				t.steps = append(t.steps, e)
			}
		}
	}
	t.tasks = slices.DeleteFunc(t.tasks, func(e event) bool {
		return !mainThreads[thread{e.Process, e.Thread}] || t.startsProfiler(e)
	})
	for _, p := range profiles {
		if samples := p.timed(); len(samples) > len(t.samples[p.thread]) { // A thread can have two profilers.
			t.samples[p.thread] = samples
		}
	}
	return t, nil
}

func (e event) holds(inner event) bool {
	return inner.Process == e.Process && inner.Thread == e.Thread &&
		inner.Start >= e.Start && inner.Start < e.Start+e.Duration
}

// startsProfiler reports whether a task is long only because the recording began in it.
func (t *Trace) startsProfiler(task event) bool {
	return slices.ContainsFunc(t.steps, func(e event) bool {
		return e.Name == "V8.InvokeApiInterruptCallbacks" && task.holds(e) && task.Duration-e.Duration < longTask
	})
}

type profileKey struct {
	process int
	id      string
}

// A profile is the samples of one thread, which come in chunks.
type profile struct {
	thread  thread
	clock   float64
	nodes   map[int]*node
	samples []sample
}

func (p *profile) add(e event) {
	var args struct {
		Data struct {
			StartTime float64   `json:"startTime"`
			Deltas    []float64 `json:"timeDeltas"`
			Profile   struct {
				Samples []int `json:"samples"`
				Nodes   []struct {
					ID     int `json:"id"`
					Parent int `json:"parent"`
					Frame  struct {
						Function string `json:"functionName"`
						URL      string `json:"url"`
						Line     int    `json:"lineNumber"`
						Column   int    `json:"columnNumber"`
					} `json:"callFrame"`
				} `json:"nodes"`
			} `json:"cpuProfile"`
		} `json:"data"`
	}
	_ = wire.Decode(e.Args, &args)
	p.clock = cmp.Or(p.clock, args.Data.StartTime, e.Start)
	for _, n := range args.Data.Profile.Nodes {
		frame := sources.Frame{Function: n.Frame.Function, URL: n.Frame.URL, Line: n.Frame.Line + 1, Column: n.Frame.Column + 1}
		p.nodes[n.ID] = &node{frame, p.nodes[n.Parent]}
	}
	for i, id := range args.Data.Profile.Samples[:min(len(args.Data.Profile.Samples), len(args.Data.Deltas))] {
		if p.clock += args.Data.Deltas[i]; p.nodes[id] != nil {
			p.samples = append(p.samples, sample{node: p.nodes[id], start: p.clock})
		}
	}
}

// timed returns the samples in order, each lasting until the next.
func (p *profile) timed() []sample {
	slices.SortStableFunc(p.samples, func(a, b sample) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(p.samples); i++ {
		p.samples[i-1].duration = p.samples[i].start - p.samples[i-1].start
	}
	return p.samples
}
