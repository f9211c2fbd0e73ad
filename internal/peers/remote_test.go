package peers_test

import (
	"testing"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

func savedStandIn(t *testing.T) (peers.Registry, *peers.Session) {
	registry := peers.Registry{Dir: statedir.Dir(t.TempDir())}
	session := &peers.Session{Name: "api@build", Kind: peers.Remote, Folder: "build:/srv/api", Address: &peers.Address{Host: "build", ID: "abc123"}}
	testbed.Must(t, registry.SaveStandIn(t.Context(), session))
	return registry, session
}

func TestAStandInResolvesOnlyWithItsHost(t *testing.T) {
	registry, session := savedStandIn(t)
	for _, wanted := range []string{"api@build", "API@Build", "abc123@build", session.ID} {
		if found, err := registry.Resolve(wanted); err != nil || found.ID != session.ID || found.Host() != "build" {
			t.Errorf("%s gives %+v, %v", wanted, found, err)
		}
	}
	for wanted, code := range map[string]fault.Code{"api": fault.NotFound, "abc123": fault.NotFound, "api@other": fault.NotFound, "api@../x": fault.InvalidArgument} {
		if _, err := registry.Resolve(wanted); !fault.Is(err, code) {
			t.Errorf("%s gives %v, want %s", wanted, err, code)
		}
	}
	if _, err := registry.Find(t.Context(), peers.Identity{Explicit: "api@build"}); !fault.Is(err, fault.Unsupported) {
		t.Errorf("acting as a stand-in gives %v", err)
	}
}

func TestARemoteStatusCountsOnlyWhileARelayHoldsALease(t *testing.T) {
	registry, session := savedStandIn(t)
	testbed.Must(t, registry.SaveRemoteStatus(session.ID, peers.RemoteStatus{State: peers.Away}))
	later := time.Now().Add(time.Hour)
	lock, err := registry.TakeLease("build")
	testbed.Must(t, err)
	if state := registry.State(session); state != peers.Away || registry.Expired(session, later) {
		t.Errorf("with a lease, it is %s, or has expired", state)
	}
	lock.Release()
	if state := registry.State(session); state != peers.Unknown || !registry.Expired(session, later) {
		t.Errorf("cut off, it is %s, or never expires", state)
	}
}
