package statedir

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// TempMaxAge is how old a temporary file must be to count as a dead writer's.
const TempMaxAge = 10 * time.Minute

// Open opens a regular file or a folder in fewer system calls than
// os.OpenFile. It does not wait for the other end of a FIFO.
func Open(path string, flag int) (*os.File, error) {
	fd, err := OpenDescriptor(path, flag)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// OpenDescriptor is Open without the cost of an os.File, which adds up over the many small steps of a round trip.
// The caller closes the descriptor.
func OpenDescriptor(path string, flag int) (int, error) {
	// Neither a new file nor a folder can be a FIFO, and Go tries to poll every file that is opened without blocking.
	if flag&(syscall.O_EXCL|syscall.O_DIRECTORY) == 0 {
		flag |= syscall.O_NONBLOCK
	}
	for {
		fd, err := syscall.Open(path, flag|syscall.O_CLOEXEC, FileMode)
		if errors.Is(err, syscall.EINTR) {
			continue
		} else if err != nil {
			return -1, &fs.PathError{Op: "open", Path: path, Err: err}
		}
		return fd, nil
	}
}

// InFolder runs create, which makes the file at path. If the file's folder is
// missing, it makes that and runs create again.
func InFolder(path string, create func() error) error {
	err := create()
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return err
	}
	return create()
}

// Create opens path for writing with the further flags, making it and its folder if need be.
func Create(path string, flag int) (file *os.File, err error) {
	err = InFolder(path, func() error {
		file, err = Open(path, os.O_WRONLY|os.O_CREATE|flag)
		return err
	})
	return file, err
}

// Touch makes an empty file, a mark, or renews its time.
func Touch(path string) error {
	return InFolder(path, func() error {
		fd, err := OpenDescriptor(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		if err != nil {
			return err
		}
		return syscall.Close(fd)
	})
}

// Move renames a file, making the target's folder if need be.
func Move(from, to string) error {
	return InFolder(to, func() error {
		err := Rename(from, to)
		if Missing(err) && !Exists(from) {
			return &fs.PathError{Op: "move", Path: from, Err: ErrGone}
		}
		return err
	})
}

// ErrGone says that the file to move is no longer there.
var ErrGone = errors.New("the file is gone")

// Rename is os.Rename without its look at the target first.
func Rename(from, to string) error {
	for {
		if err := syscall.Rename(from, to); err == nil {
			return nil
		} else if !errors.Is(err, syscall.EINTR) {
			return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
		}
	}
}

// TempPath returns an unused path on the state folder's file system.
func (d Dir) TempPath() string { return d.Temp(strconv.FormatUint(rand.Uint64(), 36)) }

// Stage writes data to a temporary file, for the caller to rename or remove.
func (d Dir) Stage(data []byte, durable bool) (string, error) {
	path, _, err := d.StageFrom(bytes.NewReader(data), durable)
	return path, err
}

// StageFrom is Stage for a stream, and also returns its size.
func (d Dir) StageFrom(content io.Reader, durable bool) (path string, size int64, err error) {
	path = d.TempPath()
	file, err := Create(path, os.O_EXCL)
	if err != nil {
		return "", 0, err
	}
	if size, err = io.Copy(file, content); err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
		return "", 0, err
	}
	return path, size, nil
}

// Write replaces the file at path, inside the state folder, in one step. It
// makes missing folders. A power cut may undo it.
func (d Dir) Write(path string, data []byte) error {
	return d.write(path, bytes.NewReader(data), false)
}

// WriteDurably is Write, and returns once the file would survive a power cut.
func (d Dir) WriteDurably(path string, data []byte) error {
	return d.write(path, bytes.NewReader(data), true)
}

func (d Dir) write(path string, content io.Reader, durable bool) error {
	temp, _, err := d.StageFrom(content, durable)
	if err != nil {
		return d.Explain(err)
	}
	if err = Move(temp, path); err != nil {
		_ = os.Remove(temp)
	} else if durable {
		err = SyncFolder(filepath.Dir(path))
	}
	return d.Explain(err)
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	folder, err := Open(path, os.O_RDONLY|syscall.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some shared mounts can't sync a folder, and have nothing to sync.
	if err := folder.Sync(); err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// RemoveOlder deletes whatever in a folder was last changed before the cutoff,
// as far as it can. It returns how many entries are left.
func RemoveOlder(folder string, cutoff time.Time) (left int) {
	for _, name := range Names(folder) {
		if path := filepath.Join(folder, name); !ModTime(path).Before(cutoff) || os.RemoveAll(path) != nil {
			left++
		}
	}
	return left
}

// Link gives a file a second name, or a copy where the file system has no hard
// links. It makes the target's folder if need be.
func (d Dir) Link(from, to string) error {
	err := InFolder(to, func() error { return os.Link(from, to) })
	if errors.Is(err, syscall.EPERM) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EXDEV) {
		var file *os.File
		if file, err = os.Open(from); err == nil {
			defer file.Close()
			err = d.write(to, file, true)
		}
	}
	return err
}

// WriteJSON is Write for a value.
func (d Dir) WriteJSON(path string, value any) error { return d.writeJSON(path, value, false) }

// WriteJSONDurably is WriteDurably for a value.
func (d Dir) WriteJSONDurably(path string, value any) error { return d.writeJSON(path, value, true) }

func (d Dir) writeJSON(path string, value any, durable bool) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return d.write(path, bytes.NewReader(append(data, '\n')), durable)
}
