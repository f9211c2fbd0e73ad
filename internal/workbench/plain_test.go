package workbench

import "testing"

func TestPlain(t *testing.T) {
	for stream, want := range map[string]string{
		"\x1b]633;C\a\x1b[1;31mé\x1b[0m\r\n\r\nb\r\n":        "é\n\nb",
		"\x1b]8;;http://x/a b\x1b\\link\x1b]8;;\x1b\\":       "link",
		"ok\r\n⠙\x1b[1G\x1b[0K":                              "ok",
		"1%\r50%\rdone\r\n":                                  "done",
		"⠙\x1b[1G\x1b[0K⠹\x1b[1G\x1b[0Kadded 3 packages\r\n": "added 3 packages",
		"\bab\b\bcd\a":           "cd",
		"cut in an escape\x1b[3": "cut in an escape",
	} {
		if got := plain(stream); got != want {
			t.Errorf("plain(%q) = %q, want %q", stream, got, want)
		}
	}
}
