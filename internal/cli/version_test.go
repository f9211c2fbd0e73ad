package cli

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

func TestTheVersionFlagGivesWayOnlyToHelp(t *testing.T) {
	for line, wantsVersion := range map[string]bool{"--version": true, "--version --help": false, "": false, "help ask": false} {
		var out strings.Builder
		code := Main(append([]string{}, strings.Fields(line)...), nil, &out, &out, testbed.New(t).Getenv)
		if code != 0 || (out.String() == versionLine()+"\n") != wantsVersion || strings.Contains(out.String(), "Usage:") == wantsVersion {
			t.Errorf("%q exits %d with %s", line, code, &out)
		}
	}
}

// One lookup of a method by its name, as in text/template, adds a sixth to the binary.
func TestTheLinkerCanDropUnusedMethods(t *testing.T) {
	binary, err := os.ReadFile(testbed.PlainBinary(t))
	testbed.Must(t, err)
	if bytes.Contains(binary, []byte("reflect.Value.MethodByName")) {
		t.Error("something looks methods up by name; build with -ldflags=-dumpdep, and search for ReflectMethod")
	}
}
