package trace

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"session-bridge/internal/browser/sources"
)

// resolvedNodes bounds how many places in the tree of calls are looked up in source maps for one list.
const resolvedNodes = 500

// Resolver gives a frame's source position. For a library's frame it need only name the library.
type Resolver func(sources.Frame) sources.Position

// Cost is the time spent in one function itself, or in a library on behalf of one.
type Cost struct {
	Milliseconds int `json:"milliseconds"`
	// Library is set if the time went there. Function is then the project's function that called it, if any did.
	Library  string            `json:"library,omitempty"`
	Function *sources.Position `json:"function,omitempty"`
}

// Task is a stretch in which a page could not answer input.
type Task struct {
	// At counts from the start of the load, or else of the recording.
	At           int `json:"atMs"`
	Milliseconds int `json:"milliseconds"`
	// CPU is the part in which the thread ran. A busy machine, or a call that blocks, takes the rest.
	CPU int `json:"cpuMs"`
	// Step is the browser's name for the longest thing in it, such as ParseHTML.
	Step string `json:"step,omitempty"`
	// Layout is the part that went to styles and layout, and Mostly the code that took most of it.
	Layout int   `json:"layoutMs"`
	Mostly *Cost `json:"mostly,omitempty"`
}

// Summary is where a trace's time went.
type Summary struct {
	// Script is the time in JavaScript, and Layout that in styles and layout, some of which scripts force.
	Script int `json:"scriptMs"`
	Layout int `json:"layoutMs"`
	// LongTaskCount counts the tasks of 50 ms or more, of which LongTasks are the longest.
	LongTaskCount int    `json:"longTaskCount"`
	LongTasks     []Task `json:"longTasks"`
	Functions     []Cost `json:"functions"`
}

// Summarize returns up to so many of the longest tasks and of the costliest functions.
func (t *Trace) Summarize(resolve Resolver, tasks, functions int) Summary {
	known := map[sources.Frame]sources.Position{}
	cached := func(f sources.Frame) sources.Position {
		if _, ok := known[f]; !ok {
			known[f] = resolve(f)
		}
		return known[f]
	}
	all, total := costs(slices.Concat(slices.Collect(maps.Values(t.samples))...), cached)
	summary := Summary{
		Script: milliseconds(total), Layout: t.layoutTime(nil), LongTaskCount: len(t.tasks),
		LongTasks: []Task{}, Functions: all[:min(len(all), functions)],
	}
	longest := slices.SortedFunc(slices.Values(t.tasks), func(a, b event) int { return cmp.Compare(b.Duration, a.Duration) })
	for _, e := range longest[:min(len(longest), tasks)] {
		task := Task{
			At: max(0, milliseconds(e.Start-t.start)), Milliseconds: milliseconds(e.Duration),
			CPU: milliseconds(cmp.Or(e.CPU, e.Duration)), Layout: t.layoutTime(&e), Step: t.longestStep(e),
		}
		during := slices.DeleteFunc(slices.Clone(t.samples[thread{e.Process, e.Thread}]), func(s sample) bool {
			return s.start < e.Start || s.start >= e.Start+e.Duration
		})
		if inTask, _ := costs(during, cached); len(inTask) > 0 && inTask[0].Milliseconds*10 >= task.Milliseconds {
			task.Mostly = &inTask[0]
		}
		summary.LongTasks = append(summary.LongTasks, task)
	}
	return summary
}

func (t *Trace) longestStep(task event) string {
	var longest event
	for _, e := range t.steps {
		if task.holds(e) && e.Duration > longest.Duration {
			longest = e
		}
	}
	return longest.Name
}

// layoutTime sums the layouts within a task, or all of them.
func (t *Trace) layoutTime(task *event) int {
	sum := 0.0
	for _, e := range t.layouts {
		if task == nil || task.holds(e) {
			sum += e.Duration
		}
	}
	return milliseconds(sum)
}

// costs returns the functions that took a millisecond or more, costliest first, and the time of all.
// A built-in function's time goes to its caller. What no script called, such as idling, is left out.
func costs(samples []sample, resolve Resolver) (list []Cost, total float64) {
	own := map[*node]float64{}
	for _, s := range samples {
		n := s.node
		for n != nil && n.URL == "" {
			n = n.caller
		}
		if n != nil {
			own[n], total = own[n]+s.duration, total+s.duration
		}
	}
	type owner struct {
		library  string
		function sources.Position
	}
	times := map[owner]float64{}
	heaviest := slices.SortedFunc(maps.Keys(own), func(a, b *node) int { return cmp.Compare(own[b], own[a]) })
	for _, n := range heaviest[:min(len(heaviest), resolvedNodes)] {
		key := owner{library: resolve(n.Frame).Library}
		for caller := n; caller != nil && key.function.File == ""; caller = caller.caller {
			if caller.URL != "" && resolve(caller.Frame).Library == "" {
				key.function = resolve(caller.Frame)
			}
		}
		times[key] += own[n]
	}
	list = []Cost{}
	for _, key := range slices.SortedFunc(maps.Keys(times), func(a, b owner) int { return cmp.Compare(times[b], times[a]) }) {
		cost := Cost{Milliseconds: milliseconds(times[key]), Library: key.library}
		if key.function.File != "" {
			cost.Function = &key.function
		}
		if cost.Milliseconds > 0 {
			list = append(list, cost)
		}
	}
	return list, total
}

func milliseconds(microseconds float64) int { return int(math.Round(microseconds / 1000)) }
