package mailbox

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/text"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"id":"msg-1","from":"abc","to":"def","type":"query","content":"é\n","inReplyTo":null,"metadata":{"fromProject":"p"}}`,
		"\ufeff{\r\n\"from\": \"a\", \"type\": \"response\", \"inReplyTo\": \"msg-1\"}", `{"id":"../x","from":"a","type":"note"}`, `{"from":`, "\xff\xfe{\x00", "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse("default", data)
		if err != nil {
			return
		}
		for _, word := range []string{m.ID, m.From, string(m.Type), "x" + m.Concerns()} {
			if !filepath.IsLocal(word) || strings.ContainsAny(word, "/\n\x00") {
				t.Fatalf("%q could leave a folder or forge a header", word)
			}
		}
		encoded, _ := text.JSONLine(m)
		if again, err := Parse("other", encoded); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v reads back as %+v, %v", m, again, err)
		}
	})
}

func TestAnIDHoldsItsTime(t *testing.T) {
	before := time.Now()
	first, second := newID(), newID()
	at, ok := idTime(first)
	if !ok || at.Before(before.Add(-time.Microsecond)) || at.After(time.Now().Add(time.Millisecond)) || first >= second {
		t.Fatalf("%s, made after %v and before %s, has the time %v", first, before, second, at)
	}
}
