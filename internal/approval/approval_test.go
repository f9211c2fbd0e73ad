package approval

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"session-bridge/internal/fault"
)

func TestDetailKeepsEveryArgumentInSight(t *testing.T) {
	arguments, _ := json.Marshal(map[string]any{"a": strings.Repeat("x", maxShown+7), "command": "ls\nwait: true\x1b[2J", "wait": false})
	detail := Question{Client: "some\nclient", Arguments: arguments}.Detail()
	for _, want := range []string{"(7 more bytes not shown)\ncommand: ls\n    wait: true", "\nwait: false"} {
		if !strings.Contains(detail, want) {
			t.Errorf("no %q in %q", want, detail)
		}
	}
	if strings.Contains(detail, "\x1b") || strings.Contains(detail, "some\n") {
		t.Errorf("control characters in %q", detail)
	}
}

func TestAGrantCoversOneToolInOneSession(t *testing.T) {
	gate := NewGate(func() time.Duration { return time.Minute })
	var asked atomic.Int32
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			err := gate.Pass(t.Context(), Question{Session: "a", Tool: "run"}, func(context.Context, Question) (Answer, error) {
				asked.Add(1)
				return ForSession, nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	if calls.Wait(); asked.Load() != 1 {
		t.Errorf("asked %d times", asked.Load())
	}
	for _, q := range []Question{{Session: "b", Tool: "run"}, {Session: "a", Tool: "edit"}} {
		if err := gate.Pass(t.Context(), q, func(context.Context, Question) (Answer, error) { return "", nil }); !fault.Is(err, fault.Denied) {
			t.Errorf("%v: %v", q, err)
		}
	}
}
