package claudecode

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// LongText is a JSON string that is left encoded, since it may be most of a
// 32 MiB line. It points into that line, and is valid only as long as the line.
// A value of any other type counts as empty.
type LongText []byte

// UnmarshalJSON keeps data itself, without a copy.
func (t *LongText) UnmarshalJSON(data []byte) error {
	if len(data) >= 2 && data[0] == '"' {
		*t = data[1 : len(data)-1]
	}
	return nil
}

const decodeStep = 32 << 10

// String decodes the whole text.
func (t LongText) String() string { return t.Head(len(t)) }

// Head decodes about the first limit bytes.
func (t LongText) Head(limit int) string {
	piece, _ := t.cut(limit)
	return piece
}

// cut decodes up to the first place after size bytes that splits no character,
// escape or surrogate pair.
func (t LongText) cut(size int) (piece string, rest LongText) {
	end := 0
	for end < min(size, len(t)) {
		end += unitLength(t[end:])
	}
	_ = json.Unmarshal(bytes.Join([][]byte{nil, t[:end], nil}, []byte{'"'}), &piece) // the line was valid JSON
	return piece, t[end:]
}

func unitLength(t []byte) int {
	const escape = len(`\u0000`)
	switch {
	case t[0] != '\\':
		_, length := utf8.DecodeRune(t)
		return length
	case t[1] != 'u':
		return 2
	case isSurrogate(t, "89abAB") && isSurrogate(t[escape:], "cdefCDEF"):
		return 2 * escape
	}
	return escape
}

// isSurrogate reports whether t starts with \uD and one of the digits.
func isSurrogate(t []byte, digits string) bool {
	return len(t) >= 6 && t[0] == '\\' && t[1] == 'u' && (t[2] == 'd' || t[2] == 'D') && strings.IndexByte(digits, t[3]) >= 0
}
