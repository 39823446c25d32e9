package postgres

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"eim/internal/model"
	"eim/internal/value"
)

var sequencePattern = regexp.MustCompile(`^nextval\(('.*'::regclass)\)$`)

// noteSupplied remembers the numbers that an insert brings for columns that have a sequence.
func (t *tx) noteSupplied(columns []*model.Column, fields []*field, rows []value.Row) {
	for _, f := range fields {
		sequence := sequencePattern.FindStringSubmatch(f.Default)
		if sequence == nil || columns[f.at].System {
			continue
		}
		var highest int64
		for _, row := range rows {
			if n, err := strconv.ParseInt(string(row[f.at]), 10, 64); err == nil {
				highest = max(highest, n)
			}
		}
		t.supply(sequence[1], highest)
	}
}

func (t *tx) supply(sequence string, highest int64) {
	if t.supplied == nil {
		t.supplied = map[string]int64{}
	}
	t.supplied[sequence] = max(t.supplied[sequence], highest)
}

// passQuery takes a number to see where a sequence stands: nothing else shows that after a
// restart, short of the privilege to read it.
const passQuery = `
SELECT CASE WHEN pg_sequence_last_value(seqrelid) >= %[2]d THEN 0 WHEN nextval(seqrelid) >= %[2]d THEN 0 ELSE setval(seqrelid, %[2]d) END
FROM pg_sequence WHERE seqrelid = %[1]s AND seqincrement > 0 AND %[2]d BETWEEN seqmin AND seqmax`

// passSupplied moves sequences past the numbers that were inserted, so that the application can
// still insert. No rollback moves a sequence back, so this waits for the commit, which a dry run
// never reaches.
func (t *tx) passSupplied(ctx context.Context) error {
	for sequence, highest := range t.supplied {
		if _, err := t.script(ctx, fmt.Sprintf(passQuery, sequence, highest)); err != nil {
			return err
		}
	}
	return nil
}
