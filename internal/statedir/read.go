package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"

	"session-bridge/internal/text"
)

// ErrUnfit marks a path that is a link, no regular file, or too large.
var ErrUnfit = errors.New("unfit file")

// ReadFile reads a regular file of at most limit bytes. Any process may have
// put it there, so it follows no link and never blocks on a FIFO.
func ReadFile(path string, limit int64) ([]byte, error) {
	fd, err := OpenDescriptor(path, os.O_RDONLY|syscall.O_NOFOLLOW)
	if errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENXIO) {
		return nil, fmt.Errorf("%w: a link or a socket", ErrUnfit)
	} else if err != nil {
		return nil, err
	}
	defer syscall.Close(fd)
	var stat syscall.Stat_t
	switch err := syscall.Fstat(fd, &stat); {
	case err != nil:
		return nil, &fs.PathError{Op: "stat", Path: path, Err: err}
	case stat.Mode&syscall.S_IFMT != syscall.S_IFREG:
		return nil, fmt.Errorf("%w: not a regular file", ErrUnfit)
	case stat.Size > limit:
		return nil, fmt.Errorf("%w: %d bytes, over the limit of %d", ErrUnfit, stat.Size, limit)
	}
	data := make([]byte, stat.Size)
	for filled := 0; filled < len(data); {
		switch n, err := syscall.Read(fd, data[filled:]); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		case n == 0:
			return data[:filled], nil
		default:
			filled += n
		}
	}
	return data, nil
}

// ReadJSON decodes a record of at most a mebibyte into value.
func ReadJSON(path string, value any) error {
	data, err := ReadFile(path, 1<<20)
	if err != nil {
		return err
	}
	return json.Unmarshal(text.FromFile(data), value)
}

// List returns the names in a folder, in no order.
func List(folder string) ([]string, error) { return list(folder, math.MaxInt) }

// Names is List where a folder that can't be read counts as empty.
func Names(folder string) []string {
	names, _ := List(folder)
	return names
}

// SomeNames is Names for at most that many.
func SomeNames(folder string, most int) []string {
	names, _ := list(folder, most)
	return names
}

func list(folder string, most int) ([]string, error) {
	if runtime.GOOS != "linux" {
		return listPortably(folder, most)
	}
	fd, err := OpenDescriptor(folder, os.O_RDONLY|syscall.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer syscall.Close(fd)
	var names []string
	var buffer [4096]byte
	for len(names) < most {
		switch n, err := syscall.ReadDirent(fd, buffer[:]); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return names, &fs.PathError{Op: "list", Path: folder, Err: err}
		case n <= 0:
			return names, nil
		default:
			_, _, names = syscall.ParseDirent(buffer[:n], most-len(names), names)
		}
	}
	return names, nil
}

// listPortably is list through os.File. Go emulates ReadDirent on macOS by opening the
// folder again and skipping, which is quadratic, and misses names if the folder changes.
func listPortably(folder string, most int) ([]string, error) {
	file, err := Open(folder, os.O_RDONLY|syscall.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(most)
	if errors.Is(err, io.EOF) {
		err = nil // The folder is empty.
	}
	return names, err
}

// Size returns a file's size, or 0 if it is missing.
func Size(path string) int64 {
	var stat syscall.Stat_t
	_ = syscall.Lstat(path, &stat)
	return stat.Size
}

// Exists reports whether anything has that path.
func Exists(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) == nil
}

// Missing reports whether err says that a path does not exist.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, ErrGone)
}

// ReadLine returns the content of a one-line file, or "" if it can't be read.
func ReadLine(path string) string {
	data, _ := ReadFile(path, 4096)
	return strings.TrimSpace(string(data))
}

// ModTime returns when a file last changed, or the zero time if it is missing.
func ModTime(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// SafeName reports whether an id from outside can serve as a file's name, and
// as a word in a header or a prompt.
func SafeName(id string) bool {
	return id != "" && len(id) <= 100 && id[0] != '.' && !strings.ContainsFunc(id, func(r rune) bool { return !NameRune(r) })
}

// NameRune reports whether r is an ASCII letter or digit, a dot, an underscore or a hyphen.
func NameRune(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '_' || r == '-'
}
