package claudecode

import (
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

func TestACredentialIsRedactedWhereverAPieceEnds(t *testing.T) {
	const key = "sk-made-up-credential"
	redact := Environ{"ANTHROPIC_API_KEY=" + key}.Redactor()
	for inFirst := range len(key) + 2 {
		before, after := strings.Repeat("a", decodeStep-inFirst), strings.Repeat("語", decodeStep)
		var got strings.Builder
		testbed.Must(t, redact.Copy(&got, LongText(before+key+after+key)))
		if got.String() != before+"$ANTHROPIC_API_KEY"+after+"$ANTHROPIC_API_KEY" {
			t.Errorf("with %d bytes in the first piece: %.40q", inFirst, got.String()[len(before):])
		}
	}
}
