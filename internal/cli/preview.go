package cli

import (
	"fmt"
	"io"
	"strings"

	"eim"
	"eim/internal/change"
)

// A preview shows this many inserts or deletes of each table, and every update that it has.
const shownRecords = 3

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
			rows = append(rows, []string{row.Record, columnChanges(row)})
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

func columnChanges(row eim.RowChange) string {
	var parts []string
	for _, c := range row.Columns {
		switch row.Op {
		case change.Insert:
			parts = append(parts, c.Column+" "+quoted(c.New))
		case change.Update:
			parts = append(parts, c.Column+" "+quoted(c.Old)+" -> "+quoted(c.New))
		}
	}
	return strings.Join(parts, ", ")
}

func quoted(text string) string {
	if text == "" {
		return "NULL"
	}
	return fmt.Sprintf("%q", text)
}
