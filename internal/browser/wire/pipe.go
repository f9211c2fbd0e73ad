package wire

import (
	"bufio"
	"errors"
	"io"
)

// Pipe is the transport of --remote-debugging-pipe, where a zero byte ends each message.
func Pipe(from io.ReadCloser, to io.WriteCloser) Transport {
	return &pipe{bufio.NewReaderSize(from, 64<<10), from, to}
}

type pipe struct {
	reader *bufio.Reader
	from   io.Closer
	to     io.WriteCloser
}

func (p *pipe) Read() ([]byte, error) {
	data, err := p.reader.ReadBytes(0)
	if err != nil {
		return nil, err
	}
	return data[:len(data)-1], nil
}

func (p *pipe) Write(message []byte) error {
	_, err := p.to.Write(append(message, 0))
	return err
}

func (p *pipe) Close() error { return errors.Join(p.to.Close(), p.from.Close()) }
