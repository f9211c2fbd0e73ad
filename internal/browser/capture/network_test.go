package capture

import (
	"fmt"
	"testing"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/secret"
	"session-bridge/internal/testbed"
)

func TestMasking(t *testing.T) {
	for _, c := range [][3]string{
		{"cookie", "a=1; b=x=y; bare", "a=[masked]; b=[masked]; [masked]"},
		{"set-cookie", "a=1; Path=/\nb=2", "a=[masked]; Path=/\nb=[masked]"},
		{"authorization", "Basic dTpw", "Basic [masked]"},
		{"authorization", "sk-live 123", "[masked]"},
		{"x-amz-security-token", "t", "[masked]"},
		{"www-authenticate", "Bearer error=expired", "Bearer error=expired"},
		{"location", "http://me:pw@host.test/", "http://me:xxxxx@host.test/"},
		{"accept", "*/*", "*/*"},
	} {
		if got := maskHeader(c[0], c[1]); got != c[2] {
			t.Errorf("%s: %s gave %q", c[0], c[1], got)
		}
	}
}

func TestSecretFields(t *testing.T) {
	for _, c := range []struct {
		mask     func(string) string
		in, want string
	}{
		{maskSent, "user%5Bpassword%5D=a%26b&name=Ada&pass=x&passenger=Bo&pwd=", "user%5Bpassword%5D=[masked]&name=Ada&pass=[masked]&passenger=Bo&pwd="},
		{maskSent, `{"user": {"newPassword" : "a\"b", "name": "password"}, "api-key":"k"}`, `{"user": {"newPassword" : "[masked]", "name": "password"}, "api-key":"[masked]"}`},
		{maskSent, "Content-Disposition: form-data; name=\"password\"\r\n\r\na b\r\n--x", "Content-Disposition: form-data; name=\"password\"\r\n\r\n[masked]\r\n--x"},
		{maskReceived, `{"access_token":"t","password":"is too short"}`, `{"access_token":"[masked]","password":"is too short"}`},
		{secret.MaskURL, "http://me:p@ss@a.test/100%?password=x&q=a@b#id_token=y", "http://me:xxxxx@a.test/100%?password=[masked]&q=a@b#id_token=[masked]"},
		{secret.MaskURL, "http://a.test:8080/@vite/client?v=1", "http://a.test:8080/@vite/client?v=1"},
	} {
		if got := c.mask(c.in); got != c.want {
			t.Errorf("%q gave %q", c.in, got)
		}
	}
}

func observe(n *Network, method, params string, values ...any) {
	n.Observe("t1", wire.Event{Method: "Network." + method, Params: fmt.Appendf(nil, params, values...)})
}

// The browser sends wire headers in no fixed order with the rest, so this order is set by hand.
func TestEachRedirectKeepsItsOwnHeaders(t *testing.T) {
	n := NewNetwork()
	observe(n, "requestWillBeSentExtraInfo", `{"requestId":"1","headers":{"Hop":"first"}}`)
	observe(n, "requestWillBeSent", `{"requestId":"1","request":{"url":"http://a.test/1"}}`)
	observe(n, "requestWillBeSentExtraInfo", `{"requestId":"1","headers":{"Hop":"third"}}`)
	observe(n, "requestWillBeSent", `{"requestId":"1","request":{"url":"http://a.test/2","headers":{"Hop":"cached"}},"redirectResponse":{"status":302},"redirectHasExtraInfo":true}`)
	observe(n, "requestWillBeSent", `{"requestId":"1","request":{"url":"http://a.test/3"},"redirectResponse":{"status":301}}`)
	for id, want := range map[string]string{"r1": "first 302", "r2": "cached 301", "r3": "third 0"} {
		detail, err := n.Find(id)
		if got := fmt.Sprint(detail.RequestHeaders["hop"], " ", detail.Status); err != nil || got != want {
			t.Errorf("%s gave %s, %v; want %s", id, got, err, want)
		}
	}
}

func TestAFloodOfRequestsIsBounded(t *testing.T) {
	n := NewNetwork()
	for i := range 5 * keptRequests {
		observe(n, "requestWillBeSent", `{"requestId":"%d","request":{"url":"http://a.test/%[1]d"}}`, i)
		observe(n, "requestWillBeSentExtraInfo", `{"requestId":"orphan%d"}`, i)
	}
	if len(n.chains) > 3*keptRequests {
		t.Errorf("%d chains are kept", len(n.chains))
	}
	newest, err := n.Read(NetworkQuery{})
	testbed.Must(t, err)
	testbed.Contains(t, newest.Text(), "r5000 ", "dropped the oldest 4000", "earlier ones are cut")
	_, err = n.Find("r1")
	testbed.Contains(t, fault.From(err).Text(), "not_found", "dropped")

	seen := 0
	for after := 0; after < 5*keptRequests; {
		page, err := n.Read(NetworkQuery{After: &after})
		testbed.Must(t, err)
		seen, after = seen+len(page.Requests), page.Cursor
	}
	if seen != keptRequests {
		t.Errorf("the pages held %d requests", seen)
	}
}
