package job

import (
	"strconv"
	"strings"

	"eim/internal/value"
)

// Status is IF_ROW_STAT.
type Status string

// The statuses of rows that succeeded.
const (
	Imported        Status = "IMPORTED"
	DupRecordExists Status = "DUP_RECORD_EXISTS"
	ImportRejected  Status = "IMPORT_REJECTED"
	Exported        Status = "EXPORTED"
	Deleted         Status = "DELETED"
	Merged          Status = "MERGED"
	MergedInto      Status = "MERGED_INTO"
)

// The statuses of rows that need attention.
const (
	PartiallyImported Status = "PARTIALLY_IMPORTED"
	DupRecordInBatch  Status = "DUP_RECORD_IN_EIM_TBL"
	RequiredColumns   Status = "REQUIRED_COLS"
	ForeignKey        Status = "FOREIGN_KEY"
	PicklistValues    Status = "PICKLIST_VALUES"
	Ambiguous         Status = "AMBIGUOUS"
	NotAllowed        Status = "NOT_ALLOWED"
	NonUniqueKeys     Status = "NON_UNIQUE_UKEYS"
	InvalidValue      Status = "INVALID_VALUE"
	NoSuchRecord      Status = "NO_SUCH_RECORD"
	SQLError          Status = "SQL_ERROR"
	Rollback          Status = "ROLLBACK"
)

// Undone counts the base rows that an undo wrote. No staged row has it.
const Undone Status = "UNDONE"

// ForImport is the status of a row that is staged and has not been run.
const ForImport Status = "FOR_IMPORT"

// Successes and Failures list the final statuses.
var (
	Successes = []Status{Imported, DupRecordExists, ImportRejected, Exported, Deleted, Merged, MergedInto}
	Failures  = []Status{
		PartiallyImported, DupRecordInBatch, RequiredColumns, ForeignKey, PicklistValues, Ambiguous,
		NotAllowed, NonUniqueKeys, InvalidValue, NoSuchRecord, SQLError, Rollback,
	}
)

// passes gives each failure the number of the step that finds it, times 100, plus its check
// within that step.
var passes = map[Status]int{
	InvalidValue: 101, ImportRejected: 301, ForeignKey: 401, PicklistValues: 402,
	Ambiguous: 501, NonUniqueKeys: 502, NoSuchRecord: 503, RequiredColumns: 701,
	DupRecordInBatch: 801, NotAllowed: 802, SQLError: 901, Rollback: 902,
}

// Pass is the number that IF_ROW_STAT_NUM and the __STA columns show for a problem.
func (s Status) Pass() int { return passes[s] }

// NeedsAttention reports whether a row with this status failed, wholly or in part.
func (s Status) NeedsAttention() bool {
	return s == PartiallyImported || s != ImportRejected && s.Pass() != 0
}

// Problem is one thing wrong with a row.
type Problem struct {
	// Status is the one that the problem gives a row when it stops the main record.
	Status Status `json:"status"`
	// Table is the base table that could not be written.
	Table string `json:"table,omitempty"`
	// Column is the interface column at fault, or several joined by commas, and Value what
	// they held.
	Column string `json:"column,omitempty"`
	Value  string `json:"value,omitempty"`
	// Cause completes the sentence: "matches no row of S_BU".
	Cause string `json:"cause"`
	// Detail adds what differs from row to row, and so does not count when causes are grouped.
	Detail string `json:"detail,omitempty"`
	// Nearest is the valid value closest to Value.
	Nearest string `json:"nearest,omitempty"`
}

// EarlierRow is in the cause of every problem with which a row loses to one before it.
const EarlierRow = "an earlier row"

// longestQuoted bounds a value in a message; the row itself keeps all of it.
const longestQuoted = 120

func (p Problem) String() string {
	var b strings.Builder
	if p.Table != "" {
		b.WriteString(p.Table + ": ")
	}
	if p.Column != "" {
		b.WriteString(p.Column + " ")
	}
	if p.Value != "" {
		b.WriteString(quote(p.Value) + " ")
	}
	b.WriteString(p.Cause)
	if p.Detail != "" {
		b.WriteString(": " + p.Detail)
	}
	if p.Nearest != "" {
		b.WriteString(" (nearest: " + quote(p.Nearest) + ")")
	}
	return b.String()
}

func quote(text string) string {
	if runes := []rune(text); len(runes) > longestQuoted {
		text = string(runes[:longestQuoted]) + "…"
	}
	return strconv.Quote(text)
}

// Outcome is what happened to one row.
type Outcome struct {
	Status   Status
	Problems []Problem
	// ID is the main record that the row imported, deleted or merged. The parts of a
	// composite id are joined by commas.
	ID value.Value
	// SurvivorID is the record that a loser was merged into.
	SurvivorID value.Value
	// Marks has one entry for each of the interface table's mappings, or none.
	Marks []Mark
}

// Mark holds the T_ columns of one destination. The zero Mark is one that the row did not name.
type Mark struct {
	Named bool
	ID    value.Value
	// Existed and Repeated are __EXS and the opposite of __UNQ.
	Existed, Repeated bool
	// Pass is __STA.
	Pass int16
}

// Failed is the outcome of a row that problems stopped.
func Failed(problems ...Problem) Outcome {
	return Outcome{Status: problems[0].Status, Problems: problems}
}

// Pass is IF_ROW_STAT_NUM.
func (o *Outcome) Pass() int {
	if len(o.Problems) == 0 {
		return o.Status.Pass()
	}
	return o.Problems[0].Status.Pass()
}

// Message is IF_ROW_MESSAGE.
func (o *Outcome) Message() string {
	parts := make([]string, len(o.Problems))
	for i, p := range o.Problems {
		parts[i] = p.String()
	}
	return strings.Join(parts, "; ")
}
