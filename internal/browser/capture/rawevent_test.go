package capture

import (
	"encoding/json"
	"testing"

	"github.com/chromedp/cdproto/network"
)

func TestMaskEvent(t *testing.T) {
	for event, want := range map[string]string{
		`{"z":1.50,"a":[true,null,"<é>"],"e":{}}`:                     `{"z":1.50,"a":[true,null,"<é>"],"e":{}}`,
		`{"request":{"headers":{"Cookie":"a=1","Accept":"*/*"}}}`:     `{"request":{"headers":{"Cookie":"a=[masked]","Accept":"*/*"}}}`,
		`{"responseHeaders":[{"name":"Set-Cookie","value":"a=1"}]}`:   `{"responseHeaders":[{"name":"Set-Cookie","value":"a=[masked]"}]}`,
		`{"headersText":"HTTP/1.1 200 OK\r\nX-Api-Key: k\r\n"}`:       `{"headersText":"HTTP/1.1 200 OK\r\nX-Api-Key: [masked]\r\n"}`,
		`{"associatedCookies":[{"cookie":{"name":"a","value":"1"}}]}`: `{"associatedCookies":[{"cookie":{"name":"a","value":"[masked]"}}]}`,
		`{"documentURL":"/?api_key=k","postData":"pw=x"}`:             `{"documentURL":"/?api_key=[masked]","postData":"pw=[masked]"}`,
		`{"postDataEntries":[{"bytes":"cHc9eA=="}]}`:                  `{"postDataEntries":[{"bytes":"cHc9W21hc2tlZF0="}]}`,
		`{"cut`: `[masked]`,
	} {
		if got := MaskEvent([]byte(event)); got != want {
			t.Errorf("%s gave %s", event, got)
		}
	}
}

func TestTimingAddsUp(t *testing.T) {
	var phases network.ResourceTiming
	const given = `{"requestTime":10.005,"dnsStart":1,"dnsEnd":4,"connectStart":1,"connectEnd":10,"sendStart":11,"receiveHeadersEnd":111}`
	if err := json.Unmarshal([]byte(given), &phases); err != nil {
		t.Fatal(err)
	}
	const want = "queued 7 ms, DNS 3 ms, connecting 6 ms, server 100 ms, download 34 ms"
	if got := newTiming(10, &phases).ended(150).String(); got != want {
		t.Errorf("got %s", got)
	}
}
