package app

// Version is the release. The plugin's manifest states the same.
const Version = "1.1.0"

// revision is the commit, which the Makefile sets.
var revision string

// Revision is the commit that the binary was built from, or "".
func Revision() string { return revision }
