package browser

import (
	"context"
	"errors"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/debugger"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/wire"
)

// A scriptList is a debugger's list of the scripts that a page or worker has parsed.
//
// It has a session of its own, which lasts for one result. A debugger that stayed would slow
// the page, and one in the page's session would undo what was set up there with cdp_send.
type scriptList struct {
	wire.Session
	// byURL is guarded by the Browser's lock.
	byURL map[string][]parsedScript
}

type parsedScript struct {
	id     cdp.ScriptID
	hash   string
	inline bool
}

func (l *scriptList) observe(event wire.Event) {
	wire.On(event, debugger.ScriptParsed, func(e debugger.EventScriptParsed) {
		inline := e.StartLine+e.StartColumn > 0 && !e.HasSourceURL
		l.byURL[e.URL] = append(l.byURL[e.URL], parsedScript{e.ScriptID, e.Hash, inline})
	})
}

func (m *mapper) listScripts(ctx context.Context, of *session) (*scriptList, error) {
	if list := m.lists[of]; list != nil {
		return list, nil
	}
	// A page that an editor shares has one session only. A worker without a tab would be captured twice.
	if of.ID == wire.OnlyPage || of.tab == nil {
		return nil, errors.New("the browser did not keep the script")
	}
	params := target.AttachToTargetParams{TargetID: of.target, Flatten: new(true)}
	attached, err := wire.Call(ctx, m.b.root(), target.AttachToTarget, params)
	if err != nil {
		return nil, err
	}
	list := &scriptList{wire.Session{Conn: m.b.conn, ID: attached.SessionID}, map[string][]parsedScript{}}
	m.lists[of] = list
	m.b.locked(func() { m.b.scriptLists[list.ID] = list })
	return list, wire.WaitAll(ctx,
		wire.Send(list.Session, debugger.Enable, debugger.EnableParams{}),
		wire.Send(list.Session, debugger.SetSkipAllPauses, debugger.SetSkipAllPausesParams{Skip: true}))
}

func (p pageAt) askDebugger(ctx context.Context, address string) (string, error) {
	list, err := p.listScripts(ctx, p.session)
	if err != nil {
		return "", err
	}
	var versions []parsedScript
	p.b.locked(func() { versions = list.byURL[address] })
	id := p.origin.Scripts[address]
	for _, version := range versions {
		if version.inline {
			return "", sources.ErrInline
		} else if id == "" && version.hash != versions[0].hash {
			return "", errors.New("the page has run several versions of the script")
		}
	}
	if len(versions) == 0 {
		return "", errors.New("the page no longer has the script")
	} else if id == "" {
		id = versions[0].id
	}
	got, err := wire.Call(ctx, list.Session, debugger.GetScriptSource, debugger.GetScriptSourceParams{ScriptID: id})
	return got.ScriptSource, err
}
