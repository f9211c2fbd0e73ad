package language

import (
	"strings"
	"testing"

	"session-bridge/internal/editor/document"
)

func TestOnlyCodeCounts(t *testing.T) {
	// In each text, "yes" stands only in code, and "no" never does.
	for _, c := range [][2]string{
		{"a.go", "yes // no\nyes /* no\nno */ yes \"no \\\" no\" `no\\` yes '\"' yes"},
		{"a.ts", "`no ${yes} no \\` no` yes 'no' + (/[`'\"]/) + yes / 2 / yes; '`'\n<p>it's</p>\nyes"},
		{"a.py", "yes # no\r\n'''no\n' no''' yes f\"no {yes} no\" \"{no}\" 7 // yes"},
		{"a.rs", "fn f<'a>(yes: &'a str) { '\"'; yes; '\\\"'; yes; r#\"no \" no\"#; \"no\n{yes}\"; yes } /// no"},
		{"a.h", "#define A yes /* no */\n#include \"no.h\"\nyes"},
		{"a.lua", "-- yes"},
	} {
		for word, want := range map[string]int{"yes": strings.Count(c[1], "yes"), "no": 0} {
			if got := len(InCode(c[0], c[1], document.Occurrences(c[1], word))); got != want {
				t.Errorf("%s: %q stands in code %d times, want %d", c[0], word, got, want)
			}
		}
	}
}

func TestImportedNames(t *testing.T) {
	for before, want := range map[string]bool{
		"import { a,\n ": true, "import type { ": true, "import ": true, "export { ": true, "from x import a, ": true, "from . import (\n a,\n ": true,
		"import { a } from 'a';\nconst ": false, "export function ": false, "from x import a\n": false, "from x import (a)\ndef ": false,
	} {
		if got := InImport(before+"name", len(before)); got != want {
			t.Errorf("after %q: %v", before, got)
		}
	}
}
