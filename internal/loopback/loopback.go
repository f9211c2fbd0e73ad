// Package loopback tells this machine's own addresses from all others.
package loopback

import (
	"net/netip"
	"strings"
)

// Is reports whether a host, without its port, is localhost or a loopback
// address. IPv6 may be in brackets. It looks no name up, since DNS can be rebound.
func Is(host string) bool {
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || (err == nil && ip.IsLoopback())
}
