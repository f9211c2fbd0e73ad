package mesh

import "testing"

func TestOnlyThanks(t *testing.T) {
	for content, want := range map[string]bool{
		"Thanks!": true, "thank you so much, lib.": true, "OK, got it": true, "You’re welcome": true, "No problem!": true,
		"Perfect — thanks for the quick answer 👍": true, "Noted.\r\n": true,
		"ok": false, "yes, thanks": false, "No, thanks": false, "done": false, "Great": false, "Thanks?": false,
		"Thanks. Now run the tests.": false, "I got a problem": false, "thanks, app": false,
	} {
		if got := onlyThanks(content, "Lib"); got != want {
			t.Errorf("%q: got %v", content, got)
		}
	}
}
