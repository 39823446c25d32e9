package batch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Stager adds rows to one batch of an interface table, as an export does.
type Stager struct {
	iface  *model.Interface
	fields []*model.Field
	number int64
	lastID int64
}

// NewStager prepares for rows that have a value for each of fields. Their ROW_IDs continue
// from those that the batch holds.
func NewStager(ctx context.Context, tx store.Tx, iface *model.Interface, fields []*model.Field, number int64) (*Stager, error) {
	s := &Stager{iface: iface, fields: fields, number: number}
	err := eachID(ctx, tx, iface, number, func(id value.Value) error {
		s.lastID = max(s.lastID, idNumber(id))
		return nil
	})
	return s, err
}

// Add inserts rows with their outcomes.
func (s *Stager) Add(ctx context.Context, tx store.Tx, values []value.Row, outcomes []job.Outcome) error {
	rows := make([]Row, len(values))
	for i := range rows {
		s.lastID++
		rows[i] = Row{ID: generatedID(s.lastID), Values: values[i]}
	}
	return stage(ctx, tx, s.iface, s.fields, s.number, rows, outcomes)
}

func eachID(ctx context.Context, tx store.Tx, iface *model.Interface, number int64, each func(value.Value) error) error {
	s := &iface.Staging
	q := store.Select{Table: s.Table, Columns: []*model.Column{s.RowID}, Where: inBatch(tx.Dialect(), iface, number)}
	return tx.Select(ctx, q, func(row value.Row) error { return each(row[0]) })
}

func inBatch(d store.Dialect, iface *model.Interface, number int64) string {
	return fmt.Sprintf("%s = %d", d.Column(iface.Staging.Batch), number)
}

// stage inserts rows, which all have an ID, into an interface table.
func stage(ctx context.Context, tx store.Tx, iface *model.Interface, fields []*model.Field, number int64, rows []Row, outcomes []job.Outcome) error {
	if len(rows) == 0 {
		return nil
	}
	s := &iface.Staging
	columns := []*model.Column{s.Batch, s.RowID, s.MergeID, s.Raw, s.Source}
	valuesAt := len(columns)
	for _, f := range fields {
		columns = append(columns, f.Staged)
	}
	outcomeAt := len(columns)
	columns = append(columns, outcomeColumns(iface)...)
	if !slices.ContainsFunc(outcomes, func(o job.Outcome) bool { return o.Status != job.ForImport || o.Marks != nil }) {
		columns = columns[:outcomeAt+statusColumns]
	}

	sources := sourceNamer{fields: fields, names: map[string]value.Value{}}
	cells, filled, batch := value.Rows(len(rows), len(columns)), make([]bool, len(columns)), value.Int(number)
	for i, row := range rows {
		out := cells[i]
		source, err := sources.name(ctx, tx, row.Values)
		if err != nil {
			return err
		}
		out[0], out[1], out[2], out[3], out[4] = batch, row.ID, storable(string(row.MergeID)), encodeRaw(row.Invalid), source
		for j, v := range row.Values {
			if v != value.Unset {
				out[valuesAt+j] = v
			}
		}
		spellOutcome(&outcomes[i], out[outcomeAt:])
		markFilled(filled, out)
	}
	return tx.Insert(ctx, narrow(columns, cells, filled), cells)
}

// rawValues is the content of Staging.Raw: by column, the text that did not fit. wholeLine
// holds a line whose cells may be in the wrong columns.
type rawValues map[string]string

const wholeLine = "(line)"

func encodeRaw(invalid []Invalid) value.Value {
	if len(invalid) == 0 {
		return value.Null
	}
	raw := rawValues{}
	for _, cell := range invalid {
		name := wholeLine
		if cell.Field != nil {
			name = cell.Field.Name
		}
		raw[name] = string(storable(cell.Problem.Value))
	}
	return raw.encode()
}

func (raw rawValues) encode() value.Value {
	if len(raw) == 0 {
		return value.Null
	}
	text, _ := json.Marshal(raw) // A map of strings always encodes.
	return value.Value(text)
}

// decodeRaw takes text that someone has damaged for a whole line, so that its row fails.
func decodeRaw(text value.Value) (raw rawValues) {
	if text.String() != "" && json.Unmarshal([]byte(text), &raw) != nil {
		return rawValues{wholeLine: string(text)}
	}
	return raw
}
