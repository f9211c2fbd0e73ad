package chat

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"iter"
)

// jsonLines decodes each line that is JSON. A field of an unexpected type is
// left empty, so that what a newer client writes can still be read.
func jsonLines[T any](source io.Reader) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		lines := bufio.NewReader(source)
		for {
			line, readErr := lines.ReadBytes('\n')
			value := new(T)
			err := json.Unmarshal(line, value)
			_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
			if ((err == nil || mistyped) && !yield(value)) || readErr != nil {
				return
			}
		}
	}
}
