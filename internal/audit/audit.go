// Package audit keeps a log of tool calls, a file a day with a JSON record a
// line. Any number of processes may append and read at once. It is not fsynced.
package audit

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/statedir"
)

// Record is one call. It never holds message text, prompts or typed text.
type Record struct {
	Time time.Time `json:"time"`
	// Session is the id of the session that the call ran in, if any.
	Session string `json:"session,omitempty"`
	// Caller is cli, mcp, or peer: and a name.
	Caller    string         `json:"caller"`
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
	// Outcome is ok or an error's code.
	Outcome    string  `json:"outcome"`
	DurationMS float64 `json:"durationMs"`
}

// Log is the audit log of a state folder.
type Log struct{ Dir statedir.Dir }

// Folder holds the log's files.
func (l Log) Folder() string { return l.Dir.Audit() }

// Append adds a record in one write, so that records never interleave.
func (l Log) Append(record Record) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	file, err := statedir.Create(filepath.Join(l.Folder(), time.Now().UTC().Format(time.DateOnly)+".jsonl"), os.O_APPEND)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.Write(append(line, '\n'))
	return err
}

// Prune removes the days that ended before the cutoff.
func (l Log) Prune(cutoff time.Time) { statedir.RemoveOlder(l.Folder(), cutoff) }

// Cursor remembers how far each of the log's files has been read.
type Cursor map[string]int64

// Read returns the records after the cursor, oldest first, and moves it to the
// end. If last is above 0, it returns only that many of the newest.
func (l Log) Read(cursor Cursor, last int) []Record {
	records := []Record{}
	days := statedir.Names(l.Folder())
	slices.Sort(days)
	for _, day := range slices.Backward(days) {
		if !strings.HasSuffix(day, ".jsonl") {
			continue
		}
		data := readFrom(filepath.Join(l.Folder(), day), cursor[day])
		data = data[:bytes.LastIndexByte(data, '\n')+1]
		cursor[day] += int64(len(data))
		for len(data) > 0 && (last <= 0 || len(records) < last) {
			start := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
			var record Record
			if json.Unmarshal(data[start:], &record) == nil {
				records = append(records, record)
			}
			data = data[:start]
		}
	}
	slices.Reverse(records)
	return records
}

func readFrom(path string, offset int64) []byte {
	file, err := statedir.Open(path, os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, offset, 1<<62))
	return data
}
