package text

import (
	"bytes"
	"encoding/json"
	"strings"
)

// JSONLine encodes value with a final newline. It leaves <, > and & as they are, so that quoted code stays readable.
func JSONLine(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}

// ShellWord quotes s as one word of a command that the user is told to run.
func ShellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
