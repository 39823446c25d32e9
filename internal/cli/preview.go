package cli

import (
	"fmt"
	"io"
	"strings"

	"eim"
	"eim/internal/change"
)

// A preview shows this many inserts or deletes of each table, and every update that it has.
const shownRecords = 5

// printPreview shows some of the rows that a dry run would write.
func printPreview(w io.Writer, r *eim.Report) {
	for _, c := range r.Changes {
		printChangeKind(w, r.Preview, c.Table, change.Insert, "insert into", c.Inserted)
		printChangeKind(w, r.Preview, c.Table, change.Update, "update in", c.Updated)
		printChangeKind(w, r.Preview, c.Table, change.Delete, "delete from", c.Deleted)
	}
}

func printChangeKind(w io.Writer, preview []eim.RowChange, table string, op change.Op, verb string, total int) {
	var rows [][]string
	for _, row := range preview {
		if row.Table == table && row.Op == op && (op == change.Update || len(rows) < shownRecords) {
			rows = append(rows, previewCells(row))
		}
	}
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "\nWould %s %s:\n", verb, table)
	printTable(w, nil, rows)
	if total > len(rows) {
		fmt.Fprintf(w, "  and %s more\n", number(total-len(rows)))
	}
}

func previewCells(row eim.RowChange) []string {
	var parts []string
	for _, c := range row.Columns {
		was, now := quoted(c.Old, c.OldRecord), quoted(c.New, c.NewRecord)
		if row.Op == change.Update {
			now = was + " -> " + now
		}
		parts = append(parts, c.Column+" "+now)
	}
	switch {
	case row.Op == change.Delete || len(parts) == 0:
		return []string{row.Record}
	case row.Op == change.Insert:
		return []string{strings.Join(parts, ", ")}
	}
	return []string{row.Record, strings.Join(parts, ", ")}
}

// quoted shows a value or, in brackets, the record that it refers to.
func quoted(text, record string) string {
	switch {
	case record != "" && record != text:
		return "[" + record + "]"
	case text == "":
		return "NULL"
	}
	return fmt.Sprintf("%q", text)
}
