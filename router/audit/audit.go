// Package audit keeps the log of tool calls: one JSON line each, rotated by size.
package audit

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"

	"codehands/router/state"
)

const (
	formatVersion = 1
	rotateAtMB    = 20
	keptFiles     = 5
	maxTextBytes  = 4096
	maxActions    = 400
)

// Record is one tool call. The writer masks its secrets; it never holds file contents.
type Record struct {
	Time      time.Time     `json:"time"` // when the call began
	Duration  time.Duration `json:"durationNs"`
	Transport string        `json:"transport"`
	Client    string        `json:"client,omitempty"` // a name for people, such as "ChatGPT"
	Caller    string        `json:"caller,omitempty"` // tells chats apart; never a credential
	Tool      string        `json:"tool"`
	Success   bool          `json:"success"`
	Code      string        `json:"code,omitempty"` // the error code of a failure
	Step      int           `json:"step,omitzero"`
	Actions   []Action      `json:"actions,omitempty"`
	// MoreActions counts those that Write left out.
	MoreActions int `json:"moreActions,omitzero"`
}

// Action is one thing that a call did or tried.
type Action struct {
	Kind      string `json:"kind"` // a short verb: read, write, remove, run, http…
	Workspace string `json:"workspace,omitempty"`
	Subject   string `json:"subject,omitempty"` // the path, command or URL
	Outcome   string `json:"outcome,omitempty"` // empty when it went well; else an error code or a job's status
	ExitCode  *int   `json:"exitCode,omitzero"`
	Added     int    `json:"added,omitzero"`   // lines
	Removed   int    `json:"removed,omitzero"` // lines
}

type line struct {
	Version int `json:"v"`
	Record
}

var lineFormat = json.JoinOptions(jsonv1.FormatDurationAsNano(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForJS(true))

// Log appends records. It is safe for concurrent use within one process.
type Log struct {
	file *lumberjack.Logger
}

// Path is the file that holds the newest records.
func Path(dir state.Dir) string { return dir.Path("audit", "audit.jsonl") }

// Open opens the log for appending, making it if needed.
func Open(dir state.Dir) (*Log, error) {
	if err := prepare(Path(dir)); err != nil {
		return nil, fmt.Errorf("cannot open the audit log: %w", err)
	}
	return &Log{&lumberjack.Logger{Filename: Path(dir), MaxSize: rotateAtMB, MaxBackups: keptFiles}}, nil
}

// prepare makes the file private, and ends a line that a crash cut short so
// that it cannot swallow the next record.
func prepare(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), state.DirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, state.FileMode)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	var last [1]byte
	if _, err = file.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
		_, err = file.WriteString("\n")
	}
	return err
}

// Write appends the record with one system call, so it survives a crash of the process.
func (l *Log) Write(record Record) error {
	encoded, err := json.Marshal(&line{formatVersion, record.bounded()}, lineFormat)
	if err == nil {
		_, err = l.file.Write(append(encoded, '\n'))
	}
	return err
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

func (r Record) bounded() Record {
	r.Client, r.Caller, r.Tool = clip(r.Client), clip(r.Caller), clip(r.Tool)
	kept := min(len(r.Actions), maxActions)
	r.MoreActions += len(r.Actions) - kept
	r.Actions = slices.Clone(r.Actions[:kept])
	for i := range r.Actions {
		r.Actions[i].Subject = clip(r.Actions[i].Subject)
	}
	return r
}

// clip keeps both ends, so that padding cannot push a command's last part out of the log.
func clip(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	const half = maxTextBytes / 2
	return strings.ToValidUTF8(fmt.Sprintf("%s[… %d bytes …]%s", text[:half], len(text)-maxTextBytes, text[len(text)-half:]), "")
}
