package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// JSONLine encodes value with a final newline. It leaves <, > and & as they are, so that quoted code stays readable.
// It escapes the characters that Printable spells out, so the line is safe on a terminal and still decodes the same.
func JSONLine(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return escapeControls(line.Bytes()), err
}

// escapeControls escapes those that encoding/json leaves: DEL, the C1 controls and the direction overrides.
func escapeControls(encoded []byte) []byte {
	var out []byte
	copied := 0
	for i, first := range encoded {
		if first != 0x7f && first != 0xc2 && first != 0xe2 {
			continue
		}
		if r, size := utf8.DecodeRune(encoded[i:]); isControl(r) {
			out = fmt.Appendf(append(out, encoded[copied:i]...), `\u%04x`, r)
			copied = i + size
		}
	}
	if out == nil {
		return encoded
	}
	return append(out, encoded[copied:]...)
}

// ShellWord quotes s as one word of a command that the user is told to run.
func ShellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
