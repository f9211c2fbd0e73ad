package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"session-bridge/internal/text"
)

const keptStderr = 4096

// keepStderr arranges for the end of cmd's stderr to be readable. A regular
// file stays the child's own, so that it can write there after we have died.
func keepStderr(cmd *exec.Cmd) fmt.Stringer {
	if file, ok := cmd.Stderr.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && file != os.Stderr {
			return fileTail(file.Name())
		}
	}
	kept := &tail{also: cmd.Stderr}
	cmd.Stderr = kept
	return kept
}

// tail keeps the end of what is written to it, and passes it all on to also, whose errors it ignores.
type tail struct {
	also io.Writer
	mu   sync.Mutex
	text string
}

func (t *tail) Write(data []byte) (int, error) {
	if t.also != nil {
		_, _ = t.also.Write(data)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = text.Tail(t.text+string(data), keptStderr)
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text
}

// fileTail is the path of a file whose end is read when it is asked for.
type fileTail string

func (path fileTail) String() string {
	file, err := os.Open(string(path))
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = file.Seek(-2*keptStderr, io.SeekEnd) // A shorter file is read from its start.
	data, _ := io.ReadAll(io.LimitReader(file, 2*keptStderr))
	return text.Tail(string(data), keptStderr)
}
