package events_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"session-bridge/internal/events"
	"session-bridge/internal/fault"
	"session-bridge/internal/testbed"
)

// ended is the context of a read that does not wait.
func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func read(t *testing.T, buffer *events.Buffer, query events.Query) events.Page {
	t.Helper()
	page, err := buffer.Wait(ended(), query)
	testbed.Must(t, err)
	return page
}

func TestPagesGiveEveryEventOnceInOrder(t *testing.T) {
	var buffer events.Buffer
	for i := range 500 {
		buffer.Source([]string{"a", "b", "c"}[i%3]).Add("tick", fmt.Sprint(i))
	}
	seen := 0
	for query := (events.Query{MaxBytes: 700}); seen < 500; {
		page := read(t, &buffer, query)
		for _, event := range page.Events {
			if event.Data != fmt.Sprint(seen) {
				t.Fatalf("got event %s, want %d", event.Data, seen)
			}
			seen++
		}
		if len(page.Events) == 0 || len(page.Events) > 30 || page.More != 500-seen {
			t.Fatalf("after %d events, a page of %d with %d more", seen, len(page.Events), page.More)
		}
		query.After = page.Cursor
	}
}

func TestAFloodIsReportedAndSparesOtherSources(t *testing.T) {
	var buffer events.Buffer
	buffer.Source("quiet").Add("once", "kept")
	for range events.PerSource + 7 {
		buffer.Source("loud").Add("tick", "")
	}
	all := read(t, &buffer, events.Query{MaxBytes: 100})
	if all.Events[0].Data != "kept" || len(all.Dropped) != 1 || all.Dropped["loud"] != 7 {
		t.Fatalf("%+v", all)
	}
	for _, query := range []events.Query{{Source: "quiet"}, {After: 8}} {
		if page := read(t, &buffer, query); len(page.Dropped) != 0 {
			t.Errorf("%+v lost nothing, but got %v", query, page.Dropped)
		}
	}
	if page := read(t, &buffer, events.Query{After: 7}); page.Dropped["loud"] != 7 {
		t.Errorf("event 8 is gone, but got %v", page.Dropped)
	}
}

func TestLongDataIsCutBetweenCharacters(t *testing.T) {
	var buffer events.Buffer
	buffer.Source("a").Add("big", strings.Repeat("€", 50000))
	data := read(t, &buffer, events.Query{}).Events[0].Data
	testbed.Contains(t, data, "cut from 150000 bytes")
	if len(data) > events.MaxData+50 || !utf8.ValidString(data) {
		t.Fatalf("%d bytes, valid %v", len(data), utf8.ValidString(data))
	}
}

func TestBadQueries(t *testing.T) {
	var buffer events.Buffer
	buffer.Source("browser")
	_, err := buffer.Wait(ended(), events.Query{Source: "browsr"})
	testbed.Contains(t, fault.From(err).Text(), "invalid_argument", "Did you mean browser?")
	if _, err := buffer.Wait(ended(), events.Query{After: 5}); !fault.Is(err, fault.InvalidRange) {
		t.Fatalf("a cursor from the future gave %v", err)
	}
}

func TestWaitReturnsAtTheFirstMatchOrWithNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var buffer events.Buffer
		source := buffer.Source("a")
		time.AfterFunc(time.Second, func() { source.Add("noise", "") })
		time.AfterFunc(2*time.Second, func() { source.Add("output", "Server READY") })
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		page, err := buffer.Wait(ctx, events.Query{Filter: "ready"})
		if err != nil || len(page.Events) != 1 || page.Cursor != 2 || ctx.Err() != nil {
			t.Fatalf("%+v, %v", page, err)
		}
		if page, err = buffer.Wait(ctx, events.Query{After: 2}); err != nil || len(page.Events) != 0 || ctx.Err() == nil {
			t.Fatalf("%+v, %v", page, err)
		}
	})
}

func TestAnEarlierFloodDoesNotEndAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var buffer events.Buffer
		source := buffer.Source("a")
		for range events.PerSource + 1 {
			source.Add("noise", "")
		}
		time.AfterFunc(time.Second, func() { source.Add("output", "ready") })
		page, err := buffer.Wait(t.Context(), events.Query{Filter: "ready"})
		if err != nil || len(page.Events) != 1 || page.Dropped["a"] == 0 {
			t.Fatalf("%+v, %v", page, err)
		}
	})
}
