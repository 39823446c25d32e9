package task

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// LogOptions says what a task's log holds. A flag adds its lines whatever the level.
type LogOptions struct {
	// Level runs from 0, only what ends the task, to 5, everything. Nil is 3.
	Level      *int
	ErrorFlags int
	SQLFlags   int
	TraceFlags int
}

// Topic is a kind of line in the log.
type Topic struct {
	name string
	// The topic is logged from this level up, or under any of these flags.
	level                            int
	errorFlags, sqlFlags, traceFlags int
}

// The topics.
var (
	Fatal         = Topic{name: "fatal", level: 0}
	Errors        = Topic{name: "error", level: 1}
	Warnings      = Topic{name: "warning", level: 2}
	Summaries     = Topic{name: "info", level: 3}
	RowFailures   = Topic{name: "row", level: 4, errorFlags: 1}
	Timings       = Topic{name: "time", level: 4, traceFlags: 1}
	Substitutions = Topic{name: "variable", level: 5, traceFlags: 2}
	KeyOverrides  = Topic{name: "key", level: 5, traceFlags: 4}
	Mappings      = Topic{name: "mapping", level: 5, traceFlags: 8}
	Attachments   = Topic{name: "attachment", level: 5, traceFlags: 32}
	Statements    = Topic{name: "sql", level: 5, sqlFlags: 1 | 2 | 4 | 8}
)

const (
	defaultLevel = 3
	longestLog   = 16 << 20
)

// Log is a task's log. It is stored with the task, and is safe for concurrent use.
type Log struct {
	options LogOptions
	mu      sync.Mutex
	text    strings.Builder
	dropped int
}

// Wants reports whether lines of a topic are kept.
func (l *Log) Wants(t Topic) bool {
	level := defaultLevel
	if l.options.Level != nil {
		level = *l.options.Level
	}
	o := l.options
	return t.level <= level || t.errorFlags&o.ErrorFlags|t.sqlFlags&o.SQLFlags|t.traceFlags&o.TraceFlags != 0
}

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\x00", `\0`, "\x1b", `\e`)

// Printf adds a line.
func (l *Log) Printf(t Topic, format string, args ...any) {
	if !l.Wants(t) {
		return
	}
	line := oneLine.Replace(strings.ToValidUTF8(fmt.Sprintf(format, args...), "?"))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.text.Len() > longestLog && t.level > Summaries.level {
		l.dropped++
		return
	}
	fmt.Fprintf(&l.text, "%s %-10s %s\n", time.Now().UTC().Format("2006-01-02 15:04:05.000"), t.name, line)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dropped > 0 {
		return fmt.Sprintf("%s%d more lines were left out, as the log is full\n", l.text.String(), l.dropped)
	}
	return l.text.String()
}
