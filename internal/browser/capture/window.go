// Package capture keeps what a browser's pages log and request, in bounded
// buffers that it fills from protocol events. Its types are safe for concurrent use.
package capture

import (
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/fault"
)

// pageBytes bounds the text of one listing.
const pageBytes = 12000

// Window says which part of a listing was returned.
type Window struct {
	// Earlier and Later count the matching entries that were left out.
	Earlier int `json:"earlier"`
	Later   int `json:"later"`
	// Cursor is the `after` that continues the listing.
	Cursor int `json:"cursor"`
	// Dropped counts the entries that no longer fit in the buffer.
	Dropped int `json:"dropped"`
}

type entry interface {
	cursor() int
	Line() string
}

// cut returns as many entries as fit a page: the newest, or with a cursor the oldest after it.
// It returns no more than limit, and each as show makes it.
func cut[T entry](entries []T, after *int, latest, dropped, limit int, show func(T) T) ([]T, Window, error) {
	window := Window{Cursor: latest, Dropped: dropped}
	if after != nil && *after > latest {
		return nil, window, fault.New(fault.InvalidRange, "there is no cursor %d; the latest is %d", *after, latest).
			WithHint("Cursors start again with each browser. Leave out after to get the newest.")
	} else if after != nil {
		entries = slices.DeleteFunc(entries, func(e T) bool { return e.cursor() <= *after })
	} else {
		slices.Reverse(entries)
	}
	fit := 0
	for size := 0; fit < min(len(entries), limit); fit++ {
		entries[fit] = show(entries[fit])
		if size += len(entries[fit].Line()) + 1; size > pageBytes && fit > 0 {
			break
		}
	}
	page, rest := append([]T{}, entries[:fit]...), len(entries)-fit
	if after == nil {
		slices.Reverse(page)
		window.Earlier = rest
	} else if rest > 0 {
		window.Later, window.Cursor = rest, page[fit-1].cursor()
	}
	return page, window, nil
}

func (w Window) footer() string {
	var parts []string
	if w.Earlier > 0 {
		parts = append(parts, fmt.Sprintf("%d earlier ones are cut: pass filter, or after=0 to page from the start.", w.Earlier))
	}
	if w.Dropped > 0 {
		parts = append(parts, fmt.Sprintf("The buffer has dropped the oldest %d.", w.Dropped))
	}
	if w.Later > 0 {
		return strings.Join(append(parts, fmt.Sprintf("%d more: pass after=%d.", w.Later, w.Cursor)), " ")
	}
	return strings.Join(append(parts, fmt.Sprintf("For newer ones pass after=%d.", w.Cursor)), " ")
}

// Lines writes entries one below the other.
func Lines[T entry](entries []T) string {
	var out strings.Builder
	for _, e := range entries {
		out.WriteString(e.Line() + "\n")
	}
	return out.String()
}

// tabLabel leaves the first tab unnamed, since most sessions have no other.
func tabLabel(tab string) string {
	if tab == "t1" || tab == "" {
		return ""
	}
	return tab + " "
}
