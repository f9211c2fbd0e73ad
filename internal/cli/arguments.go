package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
)

// duration is a flag's value: 90, 90s or 2m.
type duration time.Duration

func (d *duration) Set(typed string) error {
	parsed, err := text.ParseDuration(typed)
	*d = duration(parsed)
	return err
}

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return text.Duration(time.Duration(*d))
}

func (d *duration) Type() string { return "duration" }

func (d *duration) seconds() float64 { return time.Duration(*d).Seconds() }

// takesText is the Args of a command whose arguments, after the first few, are a text.
func takesText(before int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == before {
			return usageError(cmd, "the text is missing; give it, or - to read it from stdin")
		}
		return cobra.MinimumNArgs(before)(cmd, args)
	}
}

// messageText joins the words. A last - stands for stdin, which follows any others after a blank line.
// It checks the text before JSON could repair it.
func (s *streams) messageText(ctx context.Context, words []string) (string, error) {
	if words[len(words)-1] != "-" {
		if holdsInput(s.stdin) {
			fmt.Fprintln(s.stderr, "bridge: warning: stdin is ignored. To send it after the text, end the command with -")
		}
		content := strings.Join(words, " ")
		return content, mesh.CheckText(content)
	}
	data, err := s.readStdin(ctx, mailbox.MaxText+1)
	if err != nil {
		return "", err
	}
	content := string(data)
	if lead := strings.Join(words[:len(words)-1], " "); lead != "" {
		content = lead + "\n\n" + content
	}
	return content, mesh.CheckText(content)
}

// holdsInput reports whether stdin is a file with content, or a pipe that has some or may yet get some. It reads nothing.
func holdsInput(stdin io.Reader) bool {
	file, isFile := stdin.(*os.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return err == nil && info.Mode().IsRegular() && info.Size() > 0
	}
	pipe := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLIN}}
	_, err = unix.Poll(pipe, 0)
	// macOS calls an empty pipe readable once it is closed, and gives a pipe's content as its size.
	if ended := pipe[0].Revents&unix.POLLHUP != 0; err == nil && ended {
		return info.Size() > 0 || (runtime.GOOS == "linux" && pipe[0].Revents&unix.POLLIN != 0)
	}
	return true
}

func attachFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVar(files, "attach", nil, "send a copy of this `FILE` too; repeat it for more, up to 64 MiB in all")
}

// readStdin reads at most limit bytes. A signal ends the wait, which no read would notice.
func (s *streams) readStdin(ctx context.Context, limit int64) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(s.stdin, limit))
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, fault.New(fault.Cancelled, "stopped reading stdin").WithHint("Nothing was done. On a terminal, Ctrl+D ends the text.")
	}
}
