// Package claudecode holds all that bridge knows about the Claude Code client.
//
// For a client that bridge runs, that is its command line, environment, output stream and errors. For a client that a
// person runs, it is the hook events and status files. Both have settings, transcripts and plugins. No other package
// spells out one of the client's flags or reads one of its files.
//
// The client adds fields and message types often. Readers here skip what they don't know, and leave a field of an
// unexpected type empty.
package claudecode
