package mailbox

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"id":"msg-1","from":"abc","to":"def","type":"query","content":"é\n","inReplyTo":null,"metadata":{"fromProject":"p"}}`,
		"\ufeff{\r\n\"from\": \"a\", \"type\": \"response\", \"inReplyTo\": \"msg-1\"}", `{"id":"../x","from":"a","type":"note"}`, `{"from":`,
		`{"from":"a","type":"note","content":"x\n\nAttached: /p","attachments":[{"name":"a b","bytes":1,"path":"/p"}]}`, "\xff\xfe{\x00", "",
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
		for _, attachment := range m.Attachments {
			if !filepath.IsLocal(attachment.Name) || strings.ContainsAny(attachment.Name, "/\n\x00") {
				t.Fatalf("the attachment %q could leave its folder", attachment.Name)
			}
		}
		encoded, _ := m.Encode()
		again, err := Parse("other", encoded)
		if err != nil || (len(encoded) < MaxMetadata && len(again.Metadata.Other) != len(m.Metadata.Other)) {
			t.Fatalf("%+v reads back as %+v, %v", m, again, err)
		}
		// Writing changes the layout of the other keys' values.
		if again.Metadata.Other = m.Metadata.Other; !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v reads back as %+v", m, again)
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

func TestMetadataKeepsKeysThatItDoesNotKnow(t *testing.T) {
	for metadata, want := range map[string]string{
		`{"about":"m1", "thread": {"n": 12345678901234567890}}`: `{"urgency":"normal","fromProject":"","about":"m1","thread":{"n":12345678901234567890}}`,
		`{"FROMHOST":"x"}`: `{"urgency":"normal","fromProject":"","fromHost":"x"}`,
		`{"big":"` + strings.Repeat("x", MaxMetadata) + `"}`: `{"urgency":"normal","fromProject":""}`,
		`null`: `{"urgency":"normal","fromProject":""}`,
	} {
		m, err := Parse("m2", []byte(`{"from":"a","type":"note","metadata":`+metadata+`}`))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(m.Metadata); string(got) != want {
			t.Errorf("%.80s is written as %.200s", metadata, got)
		}
	}
}

func TestEveryFieldOfMetadataIsAKnownKey(t *testing.T) {
	for field := range reflect.TypeFor[Metadata]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" && !slices.Contains(knownKeys, key) {
			t.Errorf("knownKeys lacks %s", key)
		}
	}
}

func TestAnotherProgramsUseOfNewerKeysCostsNoMessage(t *testing.T) {
	for _, keys := range []string{
		`"attachments":["a.png"]`, `"attachments":{"a":1}`, `"attachments":[{"url":"x"}]`, `"attachments":[{"name":"../x"}]`,
		`"attachments":[{"name":"a","bytes":1e12}]`, `"metadata":{"quiet":"no","fromName":"app"}`,
	} {
		m, err := Parse("msg-1", []byte(`{"from":"a","type":"note","content":"Look",`+keys+`}`))
		if err != nil || m.Content != "Look" || m.Attachments != nil || !m.Wakes() {
			t.Errorf("with %s the message is %+v, %v", keys, m, err)
		}
	}
}
