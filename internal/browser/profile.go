package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/tracing"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/trace"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	// traceBufferKB bounds what the browser records, and traceBytes the JSON that it makes of that.
	traceBufferKB = 64 << 10
	traceBytes    = 256 << 20
	keptTraces    = 20
	// traceTimeout is how long the browser may take to hand a trace over.
	traceTimeout = time.Minute
)

// Recording says what to profile.
type Recording struct {
	Reload bool
	// Click is a target to click, after the reload if there is one.
	Click string
	// Duration is how long to go on recording after those.
	Duration time.Duration
}

// Profile records a trace of the current tab, saves it and sums it up. Other calls may act on the page meanwhile.
func (b *Browser) Profile(ctx context.Context, recording Recording) (profile Profile, err error) {
	if err := b.profileLock.lock(ctx); err != nil {
		return profile, err
	}
	defer b.profileLock.unlock()
	t, err := b.findTab("")
	if err != nil {
		return profile, err
	}
	b.setProfiling(true)
	defer b.setProfiling(false)
	requests, begun := b.Network.Cursor(), time.Now()
	if _, err := on(ctx, b, t, opOptions{timeout: pageTimeout}, (*op).startTrace); err != nil {
		b.discardTrace(t)
		return profile, err
	}
	profile.Notes, err = b.runRecorded(ctx, t, recording)
	if profile.Milliseconds = int(time.Since(begun).Milliseconds()); err != nil {
		b.discardTrace(t)
		return profile, err
	}
	data, complete, err := b.endTrace(ctx, t)
	if err != nil {
		return profile, err
	} else if !complete {
		profile.Notes = append(profile.Notes, "The trace filled its buffer, so its end is missing. Record fewer seconds.")
	}
	if profile.Path, err = b.saveInState("traces", ".json", data, keptTraces); err != nil {
		return profile, err
	}
	profile.Page = b.describe(ctx, t)
	profile.addRequests(b.Network.Since(t.id, requests), b.Network.DroppedSince(requests))
	// A page that never rests is the one that most needs its profile, so this may fail.
	profile.Load, err = on(ctx, b, t, opOptions{timeout: scriptTimeout}, func(o *op) (*Load, error) {
		return script[*Load](o, element{frame: t.topFrame()}, "vitals.load")
	})
	if err != nil {
		profile.Notes = append(profile.Notes, "The load's timings are missing: "+fault.From(err).Message+".")
	}
	profile.Summary, err = b.summarize(ctx, t, data)
	return profile, err
}

func (o *op) startTrace() (cdp.Empty, error) {
	if err := o.checkRunning(o.ctx); err != nil {
		return cdp.Empty{}, err
	} else if _, err := o.frames(); err != nil { // The tab may show a file that the path rules refuse.
		return cdp.Empty{}, err
	}
	_, err := wire.Call(o.ctx, o.tab.main.Session, tracing.Start, tracing.StartParams{
		TransferMode: "ReturnAsStream",
		TraceConfig: &tracing.TraceConfig{
			RecordMode: "recordUntilFull", TraceBufferSizeInKb: traceBufferKB,
			IncludedCategories: trace.Categories, ExcludedCategories: []string{"*"},
		},
	})
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return cdp.Empty{}, fault.New(fault.Failed, "the browser can't record: %s", text.Excerpt(refusal.Error(), 200)).
			WithHint("It records one trace at a time. End the one that DevTools or cdp_send has begun.")
	}
	// Without an answer, it may still start.
	o.b.locked(func() { o.tab.tracing, o.tab.traced = true, nil })
	return cdp.Empty{}, err
}

// runRecorded does what is to be recorded, and returns what the caller should know of that.
func (b *Browser) runRecorded(ctx context.Context, t *tab, recording Recording) (notes []string, err error) {
	notes, errorsBefore := []string{}, b.Console.Cursor()
	var outcome Outcome
	if recording.Reload {
		if outcome, err = b.Navigate(ctx, Navigation{Reload: true, Uncached: true}); fault.Is(err, fault.Timeout) {
			outcome.Notes = []string{"The load did not end: " + fault.From(err).Message + "."}
		} else if err != nil {
			return nil, err
		}
		notes = append(notes, outcome.Notes...)
	}
	if recording.Click != "" {
		if outcome, err = b.Click(ctx, Click{Target: Target{Query: recording.Click}}); err != nil {
			return nil, err
		}
		notes = append(append(notes, outcome.Did+"."), outcome.Notes...)
	}
	waiting, cancel := context.WithTimeout(ctx, recording.Duration)
	defer cancel()
	_ = b.await(waiting, func() bool { return t.closed || t.crashed })
	if count := b.Console.Errors(t.id, errorsBefore); count > 0 {
		notes = append(notes, text.Count(count, "console error")+" meanwhile: see browser_console.")
	}
	return notes, context.Cause(ctx)
}

// endTrace returns the trace, and whether it holds all that happened.
func (b *Browser) endTrace(ctx context.Context, t *tab) (data []byte, complete bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, traceTimeout)
	defer cancel()
	b.locked(func() { t.tracing = false })
	var done *tracing.EventTracingComplete
	if _, err = wire.Call(ctx, t.main.Session, tracing.End, cdp.Empty{}); err == nil {
		err = b.await(ctx, func() bool { done = t.traced; return done != nil || t.closed })
	}
	if err != nil || done == nil {
		return nil, false, withCode(cmp.Or(err, wire.ErrDetached))
	}
	data, err = readStream(ctx, t.main.Session, done.Stream, traceBytes)
	if errors.Is(err, errStreamTooLong) {
		err = fault.New(fault.TooLarge, "the trace is over %d MB", traceBytes>>20).WithHint("Record fewer seconds.")
	}
	return data, !done.DataLossOccurred, withCode(err)
}

// discardTrace ends a recording that has failed or was cancelled, so that the next can start.
func (b *Browser) discardTrace(t *tab) {
	var begun bool
	if b.locked(func() { begun = t.tracing }); begun {
		ctx, cancel := context.WithTimeout(context.Background(), pageTimeout)
		defer cancel()
		_, _, _ = b.endTrace(ctx, t)
	}
}

func (b *Browser) summarize(ctx context.Context, t *tab, data []byte) (trace.Summary, error) {
	parsed, err := trace.Parse(data)
	if err != nil {
		return trace.Summary{}, fault.New(fault.Failed, "the browser's trace can't be read: %v", err).WithHint("Try again.")
	}
	m := b.newMapper(ctx)
	defer m.close()
	page := m.page(capture.NewOrigin(t.main.ID, b.Network.Cursor(), nil))
	return parsed.Summarize(func(f sources.Frame) sources.Position {
		at := m.sources().Brief(page, f)
		at.File, at.Function = capture.ShortURL(at.File), text.Excerpt(at.Function, 60)
		return at
	}, shownTasks, shownFunctions), nil
}

// addRequests sums up the recording's requests. Dropped counts the earlier ones that are missing from the list.
func (p *Profile) addRequests(requests []capture.Request, dropped int) {
	if dropped > 0 {
		const note = "The figures for requests leave out the browser's first %s. The saved trace has them."
		p.Notes = slices.Insert(p.Notes, 0, fmt.Sprintf(note, text.Count(dropped, "request")))
	}
	requests = slices.DeleteFunc(requests, func(r capture.Request) bool { return r.Type == "websocket" })
	for _, r := range requests {
		p.RequestCount, p.RequestBytes = p.RequestCount+1, p.RequestBytes+r.Bytes
		if !r.Done && r.Status == 0 {
			p.Unanswered++
		}
	}
	top := func(measure func(capture.Request) int) []capture.Request {
		measured := slices.DeleteFunc(append([]capture.Request{}, requests...), func(r capture.Request) bool {
			return measure(r) == 0
		})
		slices.SortStableFunc(measured, func(a, b capture.Request) int { return cmp.Compare(measure(b), measure(a)) })
		return measured[:min(len(measured), shownRequests)]
	}
	p.Slowest = top(func(r capture.Request) int { return r.Milliseconds })
	p.Largest = top(func(r capture.Request) int { return r.Bytes })
}
