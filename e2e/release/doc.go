// Package release tests what a release promises: that it installs in every
// documented way, costs little context, and keeps old scripts and old state working.
package release
