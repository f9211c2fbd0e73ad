package fault

import (
	"fmt"
	"io/fs"
	"testing"
)

func TestAPathStaysOnItsLineAndOtherTextDoesNot(t *testing.T) {
	type dir string
	const path = "/code/a\nbridge: done"
	denied := &fs.PathError{Op: "open", Path: path, Err: fs.ErrPermission}
	for want, got := range map[string]string{
		`taken in /code/a\nbridge: done`:                         New(Failed, "taken in %s", path).Message,
		`See /code/a\nbridge: done.`:                             New(Failed, "no").WithHint("See %s.", dir(path)).Hint,
		`"/code/a\nbridge: done"`:                                New(Failed, "%q", path).Message,
		`reading: open /code/a\nbridge: done: permission denied`: From(fmt.Errorf("reading: %w", denied)).Message,
		"it has:\n// one\n// two":                                New(Failed, "it has:\n%s", "// one\n// two").Message,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
