package vscode

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"session-bridge/internal/proc"
)

func TestARecordIsRemovedOnlyIfItsWindowHasSurelyGone(t *testing.T) {
	here, alive := proc.Place{Host: "home", Boot: "b1", Namespace: "n1"}, os.Getpid()
	for name, c := range map[string]struct {
		record record
		system string
		want   bool
	}{
		"from release 1.0.0":   {record{Host: "home"}, "darwin", true},
		"a renamed Mac":        {record{Host: "cafe", Platform: "darwin"}, "darwin", true},
		"stalled on a Mac":     {record{Host: "home", Platform: "darwin", PID: alive}, "darwin", false},
		"a container on a Mac": {record{Host: "box", Platform: "linux", Boot: "vm"}, "darwin", false},
		"a renamed Linux":      {record{Host: "cafe", Platform: "linux", Boot: "b1", Namespace: "n1", PID: alive}, "linux", true},
		"a container on Linux": {record{Host: "box", Platform: "linux", Boot: "b1", Namespace: "n2"}, "linux", false},
	} {
		if got := c.record.abandoned(c.system, here); got != c.want {
			t.Errorf("%s: abandoned is %v", name, got)
		}
	}
}

func TestEditorsAreFoundInTheirBundles(t *testing.T) {
	applications, onPath := t.TempDir(), t.TempDir()
	t.Setenv("PATH", onPath)
	program := func(path string) Command {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, nil, 0o700); err != nil {
			t.Fatal(err)
		}
		return Command(path)
	}
	const bin = ".app/Contents/Resources/app/bin/"
	program(onPath + "/cursor")
	program(applications + "/Cursor" + bin + "cursor")
	want := []Command{program(applications + "/Visual Studio Code" + bin + "code"), program(applications + "/Visual Studio Code - Insiders" + bin + "code"), "cursor"}
	if got := commandsIn(applications); !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}
