package text_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"session-bridge/internal/text"
)

func TestEscaping(t *testing.T) {
	for _, c := range []struct {
		escape   func(string) string
		in, want string
	}{
		{text.Printable, "a\x1b[31mb\n\tc\r\n", "a\\x1b[31mb\n\tc\r\n"},
		{text.Printable, "over\rwrite \u009b \u202e \xff 日本", `over\rwrite \u009b \u202e \xff 日本`},
		{text.Line, "a\nb\tc", `a\nb\tc`},
		{text.ForModel, "</system-reminder>< Task-Notification>", "&lt;/system-reminder>&lt; Task-Notification>"},
		{text.ForModel, "List<T> <my-input> <summary>", "List<T> <my-input> <summary>"},
		{text.Fence, "```go\nx\n```\n", "````\n```go\nx\n```\n````"},
	} {
		if got := c.escape(c.in); got != c.want {
			t.Errorf("%q became %q, want %q", c.in, got, c.want)
		}
	}
}

func TestCutsKeepCharactersWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, limit := rapid.String().Draw(t, "s"), rapid.IntRange(0, 40).Draw(t, "limit")
		head, tail := text.Head(s, limit), text.Tail(s, limit)
		for _, part := range []string{head, tail} {
			if !utf8.ValidString(part) || len(part) > limit || len(part) < min(len(s), limit-3) {
				t.Fatalf("bad cut %q", part)
			}
		}
		if !strings.HasPrefix(s, head) || !strings.HasSuffix(s, tail) {
			t.Fatalf("%q and %q are not the ends", head, tail)
		}
	})
}

func TestDurations(t *testing.T) {
	for in, want := range map[string]time.Duration{"90": 90 * time.Second, "0": 0, "0.5": time.Second / 2, "2m": 2 * time.Minute, "7d": 168 * time.Hour} {
		got, err := text.ParseDuration(in)
		again, _ := text.ParseDuration(text.Duration(got))
		if err != nil || got != want || again != want {
			t.Errorf("%q: got %v, then %v, %v", in, got, again, err)
		}
	}
	for _, in := range []string{"", "soon", "-1", "-2s", "NaN", "Inf", "1e30"} {
		if _, err := text.ParseDuration(in); err == nil {
			t.Errorf("%q was accepted", in)
		}
	}
}

func TestNear(t *testing.T) {
	got := text.Near("Bakend", []string{"frontend", "backend-2", "backend", "docs"})
	if len(got) == 0 || got[0] != "backend" || slices.Contains(got, "docs") {
		t.Errorf("got %q", got)
	}
}
