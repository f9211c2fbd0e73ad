package relay

import (
	"testing"

	"session-bridge/internal/fault"
)

func TestWhichURLsNeedTLS(t *testing.T) {
	for url, allowed := range map[string]bool{
		"nats://127.0.0.1:4222": true, "localhost:4222": true, "nats://[::1]:4222": true, "ws://127.8.0.1": true,
		"tls://nats.example.com": true, "wss://nats.example.com/path": true,
		"nats://nats.example.com": false, "ws://192.0.2.1": false, "nats://localhost.example.com": false,
		"nats://127.0.0.1@nats.example.com": false, "nats://127.0.0.1, nats.example.com": false,
	} {
		if _, err := (Access{URL: url}).options(); (err == nil) != allowed || (err != nil && !fault.Is(err, fault.Denied)) {
			t.Errorf("%s gives %v", url, err)
		}
		if _, err := (Access{URL: url, AllowPlaintext: true}).options(); err != nil {
			t.Errorf("%s with plaintext allowed gives %v", url, err)
		}
	}
}

func TestAServerIsShownWithoutItsCredentials(t *testing.T) {
	if shown := (Access{URL: "tls://me:p@ss@one.example:4222,token@two.example"}).Server(); shown != "tls://one.example:4222,nats://two.example" {
		t.Error(shown)
	}
}
