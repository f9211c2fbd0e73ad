package claudecode

import "testing"

func TestResultsAreClassified(t *testing.T) {
	const failed = `{"type":"result","subtype":"success","is_error":true,`
	for _, c := range []struct {
		line string
		want Failure
		said string
	}{
		{`{"type":"result","subtype":"success","result":"run /login"}`, NoFailure, ""},
		{failed + `"api_error_status":401,"result":"no"}`, CredentialRefused, "no"},
		{failed + `"api_error_status":403,"result":"no"}`, CredentialRefused, "no"},
		{failed + `"api_error_status":429,"result":"wait"}`, RateLimited, "wait"},
		{failed + `"api_error_status":500,"result":"see /login"}`, APIFailed, "see /login"},
		{failed + `"api_error_status":null,"terminal_reason":"api_error","result":"Run /login"}`, NotSignedIn, "Run /login"},
		{failed + `"terminal_reason":"api_error","result":"no \"route\""}`, APIFailed, `no "route"`},
		{failed + `"startup_failure_reason":"resume_target_not_found","errors":["gone"]}`, ConversationNotFound, "gone"},
		{`{"type":"result","subtype":"error_max_turns","errors":["", "2 turns"]}`, TurnLimitReached, "2 turns"},
		{failed + `"num_turns":"two","result":{}}`, OtherFailure, "Claude Code reported an error and gave no reason"},
	} {
		if got, said := ParseStreamLine([]byte(c.line)).Failure(); got != c.want || said.String() != c.said {
			t.Errorf("%s gives %d, %q", c.line, got, said)
		}
	}
	if ParseStreamLine([]byte("Error: not JSON")) != nil {
		t.Error("plain text was taken for a message")
	}
}
