package text

import (
	"bufio"
	"errors"
	"io"
	"iter"
)

// Lines yields each line with its line end. A line is valid only until the next one is asked for.
// One of up to reserve bytes is held once and never regrown: the buffer's pages cost memory only when used.
func Lines(source io.Reader, reserve int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		reader := bufio.NewReaderSize(source, 64<<10)
		var long []byte
		for {
			line, err := reader.ReadSlice('\n')
			if full := errors.Is(err, bufio.ErrBufferFull); full || len(long) > 0 {
				if long == nil {
					long = make([]byte, 0, reserve)
				}
				if long = append(long, line...); full {
					continue
				}
				line, long = long, long[:0]
			}
			if len(line) > 0 && !yield(line) || err != nil {
				return
			}
		}
	}
}
