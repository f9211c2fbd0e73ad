// Package soak keeps fifty sessions at work on one state folder while things go wrong around them.
package soak
