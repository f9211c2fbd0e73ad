package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"session-bridge/internal/audit"
	"session-bridge/internal/config"
	"session-bridge/internal/fault"
)

type words string

func (w words) Text() string { return string(w) }

type input struct {
	Text   string   `json:"text"`
	Count  int      `json:"count,omitempty" min:"1" max:"9" default:"3"`
	Modes  []string `json:"modes,omitempty" enum:"fast,slow"`
	URL    string   `json:"url,omitempty"`
	Secret string   `json:"secret,omitempty" private:"true"`
	Places []struct {
		Line int `json:"line"`
	} `json:"places,omitempty"`
}

type bench struct {
	Runner
	settings config.Config
	records  []audit.Record
	outcomes []Handover
}

func newBench() *bench {
	b := &bench{}
	handler := func(ctx context.Context, call *Call, in input) (words, error) {
		call.OnHandover(func(outcome Handover) { b.outcomes = append(b.outcomes, outcome) })
		switch in.Text {
		case "hang":
			<-ctx.Done()
			return "", ctx.Err()
		case "crash":
			panic("boom")
		}
		return words(strings.Repeat(in.Text, in.Count)), nil
	}
	b.Runner = Runner{
		Tools: []*Tool{
			New(Spec{Name: "look", Family: "editor", Tier: Read, Group: GroupEditor, Timeout: 10 * time.Millisecond}, handler),
			New(Spec{Name: "change", Family: "edit", Tier: Write}, handler),
			New(Spec{Name: "stay", Family: "browser", Tier: Read, Resident: true}, handler),
		},
		Settings: func() (*config.Config, error) { return &b.settings, nil },
		Audit:    func(record audit.Record) { b.records = append(b.records, record) },
	}
	return b
}

func (b *bench) run(request Request) string {
	output, err := b.Run(context.Background(), request)
	if err != nil {
		return fault.From(err).Text()
	}
	return output.Text()
}

func TestArgumentsAreValidated(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"text": "a"}`:                                           "aaa",
		`{"text": "a", "count": 2, "url": null}`:                  "aa",
		`{"text": "a", "count": 2.0}`:                             "aa",
		`{"text": "a", "count": 2e0}`:                             "aa",
		`{"text": "a", "count": null, "places": [{"line": 1.0}]}`: "aaa",
		`{"text": "a", "places": [{"line": null}]}`:               "invalid_argument: the argument places[0].line is missing",
		`{"text": "a"} {}`:                                        "invalid_argument: the arguments are not one JSON object",
		`{}`:                                                      "invalid_argument: the argument text is missing\nlook needs text, and may take count",
		`{"text": "a", "cuont": 2}`:                               `invalid_argument: unknown argument "cuont". Did you mean count?`,
		`{"text": 1}`:                                             "invalid_argument: text must be of type string, not integer",
		`{"text": "a", "count": 1.5}`:                             "invalid_argument: count must be of type integer",
		`{"text": "a", "count": 10}`:                              "invalid_argument: count must be at most 9, not 10",
		`{"text": "a", "modes": ["fast", "x"]}`:                   `invalid_argument: modes[1] must be one of ["fast","slow"]`,
		`{"text": "a", "places": [{"lin": 1}]}`:                   `invalid_argument: unknown argument "places[0].lin"`,
		`{"text": "a",}`:                                          "invalid_argument: the arguments are not one JSON object: invalid character '}' looking for beginning of object key string, at byte 14",
		`[1]`:                                                     "invalid_argument: the arguments are not one JSON object",
		"{\"text\": \"\xff\"}":                                    "invalid_argument: the arguments are not valid UTF-8",
	} {
		if got := newBench().run(Request{Tool: "look", Arguments: json.RawMessage(arguments)}); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %q", arguments, got, want)
		}
	}
}

func TestWhoMayRunWhat(t *testing.T) {
	yes := func(context.Context, *Tool, json.RawMessage) error { return nil }
	no := func(context.Context, *Tool, json.RawMessage) error { return errors.New("declined") }
	sharing := &Peer{Name: "api", Shared: []string{"editor"}}
	for i, c := range []struct {
		permissions config.Permissions
		request     Request
		want        string
	}{
		{request: Request{Tool: "look", Approve: no}, want: "aaa"},
		{request: Request{Tool: "change"}, want: "denied: change needs approval"},
		{request: Request{Tool: "change", Approve: yes}, want: "aaa"},
		{request: Request{Tool: "change", Approve: no}, want: "failed: declined"},
		{config.Permissions{Write: config.Allow}, Request{Tool: "change"}, "aaa"},
		{config.Permissions{Edit: config.Deny}, Request{Tool: "change", Approve: yes}, "denied: change is turned off by the setting permissions.edit"},
		{config.Permissions{Read: config.Ask}, Request{Tool: "look"}, "denied: look needs approval"},
		{request: Request{Tool: "look", Peer: sharing}, want: "aaa"},
		{request: Request{Tool: "look", Peer: &Peer{Name: "api"}}, want: "denied: this session does not share its editor"},
		{config.Permissions{Read: config.Ask}, Request{Tool: "look", Peer: sharing}, "denied: look needs approval there"},
		{config.Permissions{Write: config.Allow}, Request{Tool: "change", Peer: sharing}, "denied: change is never served to a peer"},
		{request: Request{Tool: "stay"}, want: "unsupported: stay keeps its state in a running process"},
	} {
		b := newBench()
		b.settings.Permissions, c.request.Arguments = c.permissions, json.RawMessage(`{"text": "a"}`)
		if got := b.run(c.request); !strings.HasPrefix(got, c.want) || len(b.records) != 1 || (b.records[0].Outcome == "ok") != (got == "aaa") {
			t.Errorf("case %d gives %q, want %q; audited %+v", i, got, c.want, b.records)
		}
	}
}

func TestAHandlerThatHangsOrCrashesFailsAlone(t *testing.T) {
	for text, want := range map[string]string{"hang": "timeout: look did not finish within 10ms", "crash": "failed: look crashed: boom"} {
		b := newBench()
		if got := b.run(Request{Tool: "look", Arguments: fmt.Appendf(nil, `{"text": %q}`, text)}); !strings.HasPrefix(got, want) || len(b.outcomes) != 1 || b.outcomes[0] != Withheld {
			t.Errorf("%s gives %q, and the handovers %v", text, got, b.outcomes)
		}
	}
}

func TestTheAuditLogHoldsNobodysWords(t *testing.T) {
	b := newBench()
	b.run(Request{Tool: "look", Arguments: json.RawMessage(`{"text": "hush", "secret": "hush", "txet": "hush", "count": 2, "url": "http://me:hush@localhost/a?key=hush#hush"}`)})
	got, _ := json.Marshal(b.records[0].Arguments)
	if want := `{"count":2,"secret":"(4 bytes)","text":"(4 bytes)","txet":"(4 bytes)","url":"http://localhost/a"}`; string(got) != want {
		t.Fatalf("audited %s", got)
	}
	if got := withoutCredentials("me:hush@127.0.0.1:3000/a?hush"); got != "127.0.0.1:3000/a" {
		t.Fatalf("a URL without a scheme is audited as %s", got)
	}
}

func TestCap(t *testing.T) {
	for _, unit := range []string{"a", "日", "🔐"} {
		fits := strings.Repeat(unit, MaxText/len(utf16.Encode([]rune(unit))))
		cut := Cap(fits + unit)
		if Cap(fits) != fits || len(utf16.Encode([]rune(cut))) > MaxText || !utf8.ValidString(cut) || !strings.Contains(cut, "[Cut: ") {
			t.Errorf("%s is capped to …%q", unit, cut[len(cut)-150:])
		}
	}
}

func TestAToolNeedsATier(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Fatal("a tool without a tier was declared")
		}
	}()
	New(Spec{Name: "bare"}, func(context.Context, *Call, struct{}) (words, error) { return "", nil })
}

type hexWord string

func (hexWord) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Pattern: "^[0-9a-f]+$"}
}

func TestAKeywordWithoutAMessageOfOursIsStillEnforced(t *testing.T) {
	type colour struct {
		Hex hexWord `json:"hex"`
	}
	b := newBench()
	b.Tools = append(b.Tools, New(Spec{Name: "paint", Tier: Read},
		func(_ context.Context, _ *Call, in colour) (words, error) { return words(in.Hex), nil }))
	for hex, want := range map[string]string{"ff00aa": "ff00aa", "red": "invalid_argument: "} {
		if got := b.run(Request{Tool: "paint", Arguments: fmt.Appendf(nil, `{"hex": %q}`, hex)}); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q", hex, got)
		}
	}
}
