package mailbox

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
)

// This file has our own messages' ids: "msg-" and a UUIDv7 in hex.

const idLength = len("msg-") + 32

// newID sorts by time, which also gives the bash plugin our messages in order.
func newID() string {
	id := uuid.Must(uuid.NewV7())
	return "msg-" + hex.EncodeToString(id[:])
}

// idTime reads the time from an id of ours: milliseconds, and twelve bits of 256 ns.
func idTime(id string) (time.Time, bool) {
	digits, ok := strings.CutPrefix(id, "msg-")
	var raw [16]byte
	if !ok || len(digits) != 32 || digits[12] != '7' {
		return time.Time{}, false
	} else if _, err := hex.Decode(raw[:], []byte(digits)); err != nil {
		return time.Time{}, false
	}
	stamp := binary.BigEndian.Uint64(raw[:])
	return time.UnixMilli(int64(stamp >> 16)).Add(time.Duration(stamp&0xfff) << 8), true
}

// withIDTime replaces the milliseconds in an id of ours.
func withIDTime(id string, at time.Time) string {
	return fmt.Sprintf("msg-%012x%s", at.UnixMilli()&(1<<48-1), id[len("msg-")+12:])
}

// sortsByTime reports whether an id has the form of ours, which begin with their time. Another program's may not.
func sortsByTime(id string) bool {
	_, ours := idTime(id)
	return ours
}

// idAfter moves an id's time to a millisecond after another's.
func idAfter(earlier, id string) string {
	at, _ := idTime(earlier)
	return withIDTime(id, at.Add(time.Millisecond))
}

// timeKey is the start of an id of ours from that time.
func timeKey(at time.Time) string {
	return fmt.Sprintf("msg-%012x7%03x", max(0, at.UnixMilli()), at.Nanosecond()%1e6>>8)
}
