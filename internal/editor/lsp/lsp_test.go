package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func decode[T any](t *testing.T, data string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &value); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return value
}

func want(t *testing.T, got any, wanted string) {
	t.Helper()
	if fmt.Sprint(got) != wanted {
		t.Errorf("got %q, want %q", fmt.Sprint(got), wanted)
	}
}

const line3 = `{"start": {"line": 3, "character": 4}, "end": {"line": 3, "character": 9}}`

func TestAPathSurvivesItsURI(t *testing.T) {
	for _, path := range []string{"/a/b.go", "/my shöp/100%/a#b?c.ts", "/new\nline"} {
		want(t, FileURI(path).Path(), path)
	}
	want(t, URI("file:///%40scope/a.ts").Path(), "/@scope/a.ts")
	want(t, URI("untitled:Untitled-1").Path()+URI("jdt://contents/A.class").Path(), "")
}

func TestEveryFormOfLocationHasOneTarget(t *testing.T) {
	for _, data := range []string{
		`{"uri": "file:///a", "range": ` + line3 + `}`,
		`[{"uri": "file:///a", "range": ` + line3 + `}]`,
		`[{"targetUri": "file:///a", "targetRange": {}, "targetSelectionRange": ` + line3 + `}]`,
	} {
		want(t, fmt.Sprint(decode[List[Location]](t, data)[0].Target()), "file:///a{3 4}")
	}
	want(t, len(decode[List[Location]](t, "null")), "0")
}

func TestEveryFormOfSymbolHasOneTarget(t *testing.T) {
	for _, data := range []string{
		`{"kind": 12, "location": {"uri": "file:///a", "range": ` + line3 + `}}`,
		`{"kind": 12, "uri": "file:///a", "range": {}, "selectionRange": ` + line3 + `}`,
	} {
		symbol := decode[Symbol](t, data)
		want(t, symbol.KindName()+" "+fmt.Sprint(symbol.Target()), "function file:///a{3 4}")
	}
	want(t, Symbol{Kind: 255}.KindName(), "symbol")
}

func TestEveryFormOfMarkupIsMarkdown(t *testing.T) {
	for data, markdown := range map[string]string{
		`"plain"`: "plain",
		`{"kind": "markdown", "value": "*rich*"}`:          "*rich*",
		`[{"language": "go", "value": "func F()"}, "Doc"]`: "```go\nfunc F()\n```\n\nDoc",
	} {
		want(t, decode[Markup](t, data), markdown)
	}
}

func TestWhatGoesBackToAServerKeepsUnknownKeys(t *testing.T) {
	const data = `{"message":"m","data":{"fix":7}}`
	kept := decode[Kept[Diagnostic]](t, data)
	encoded, _ := json.Marshal(kept)
	want(t, string(kept.Value.Message)+string(encoded), "m"+data)
}

func TestBothFormsOfWorkspaceEditAreSteps(t *testing.T) {
	for _, data := range []string{
		`{"changes": {"file:///a": [{"newText": "x"}]}}`,
		`{"documentChanges": [{"textDocument": {"uri": "file:///a"}, "edits": [{"newText": "x"}]}], "changes": {"file:///b": []}}`,
	} {
		steps := decode[WorkspaceEdit](t, data).InOrder()
		want(t, fmt.Sprint(len(steps), steps[0].Document.URI, steps[0].Edits[0].NewText), "1file:///ax")
	}
}

func TestAnActionRunsItsCommandInEitherForm(t *testing.T) {
	for _, data := range []string{`{"command": "fix", "arguments": [1]}`, `{"command": {"command": "fix", "arguments": [1]}}`} {
		command, ok := decode[Action](t, data).Runs()
		want(t, fmt.Sprintf("%s %s %t", command.Command, command.Arguments, ok), "fix [1] true")
	}
	_, ok := decode[Action](t, `{"title": "edit only"}`).Runs()
	want(t, ok, "false")
}

func TestCapabilities(t *testing.T) {
	info := decode[Info](t, `{"capabilities": {"a": true, "b": {}, "c": false, "d": null, "executeCommandProvider": {"commands": ["x"]}}}`)
	want(t, []bool{info.Offers("a"), info.Offers("b"), info.Offers("c"), info.Offers("d"), info.Offers("e")}, "[true true false false false]")
	want(t, []bool{info.Runs("x"), info.Runs("y")}, "[true false]")
}

// scripted answers requests with its errors in turn, and pushes diagnostics at the given times after its start.
type scripted struct {
	Server
	errors  []error
	start   time.Time
	pushes  []time.Duration
	certain bool
}

func (s *scripted) Request(context.Context, string, any, any) (err error) {
	if len(s.errors) > 0 {
		err, s.errors = s.errors[0], s.errors[1:]
	}
	return err
}

func (s *scripted) Pushes(context.Context, string) (Pushes, error) {
	now := time.Since(s.start)
	state := Pushes{SinceChange: float64(now.Milliseconds()), Certain: s.certain}
	for _, at := range s.pushes {
		if at <= now {
			state.Current, state.SincePush = true, float64((now - at).Milliseconds())
		}
	}
	return state, nil
}

func TestAskRepeatsOnlyAnInterruptedRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &scripted{errors: []error{&Error{Code: CodeContentModified}, &Error{Code: CodeServerCancelled}, &Error{Message: "no"}}}
		err := Ask(t.Context(), server, "any", nil, nil)
		want(t, err, "no")
		want(t, []error{UnlessRefused(err), UnlessRefused(context.Canceled)}, "[<nil> context canceled]")
	})
}

func TestAwaitPush(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		server scripted
		want   string
	}{
		"a push is followed by a quiet time":      {scripted{pushes: []time.Duration{100 * ms}}, "350ms <nil>"},
		"a second round starts it again":          {scripted{pushes: []time.Duration{100 * ms, 300 * ms}}, "550ms <nil>"},
		"silence means clean":                     {scripted{}, "2s <nil>"},
		"but not from a server that has ended":    {scripted{errors: []error{errors.New("ended")}}, "2s ended"},
		"nor from one that always pushes":         {scripted{certain: true}, "1m0s context deadline exceeded"},
		"which is waited for as long as it takes": {scripted{certain: true, pushes: []time.Duration{9000 * ms}}, "9.25s <nil>"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				c.server.start = time.Now()
				err := AwaitPush(ctx, &c.server, "/a")
				want(t, fmt.Sprint(time.Since(c.server.start), err), c.want)
			})
		})
	}
}
