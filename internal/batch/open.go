package batch

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// OpenRows are the rows of one staged batch that need attention, or have been fixed and wait
// for another try. A fixed row is FOR_IMPORT again, and keeps its message until it runs.
type OpenRows struct {
	Tx        store.Tx
	Interface *model.Interface
	Batch     int64
}

// RowFilter narrows open rows. The zero value leaves all.
type RowFilter struct {
	// Table, Column and Cause are those of one of a report's causes.
	Table, Column, Cause string
	// Holding gives, by column, the text that a row must have there.
	Holding Cells
}

// Cells are texts by the name of their interface column.
type Cells map[string]string

// OpenRow is a row as it was typed.
type OpenRow struct {
	ID      string
	Status  job.Status
	Message string
	// Cells has the columns that the row fills, or that its file had.
	Cells Cells
	// Line is set when the cells of the row's line may be in the wrong columns.
	Line string
	// Repeat marks a row that lost to an earlier one. Tried on its own it would overwrite the
	// winner, so a retry leaves it out until someone has fixed that very row.
	Repeat bool
}

// Tally counts open rows.
type Tally struct {
	// Fixed and Repeats are among Open.
	Open, Fixed, Repeats int
	// Matching has a count for each filter that was asked about.
	Matching []int
	// Partial is set when there are more than MostTallied open rows, and only some were counted.
	Partial bool
}

// MostTallied keeps a tally quick on a batch of any size.
const MostTallied = 20_000

func (o OpenRows) column(c *model.Column) string { return o.Tx.Dialect().Column(c) }

func (o OpenRows) literal(text string) string {
	return o.Tx.Dialect().Literal(value.Value(storable(text).String()), value.Type{})
}

// patterns spell a match in which case counts, as it does not in SQLite's LIKE.
var patterns = map[store.Product]struct {
	operator, anything string
	escaper            *strings.Replacer
}{
	store.PostgreSQL: {"LIKE", "%", strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)},
	store.SQLite:     {"GLOB", "*", strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")},
}

// mentions is the condition that a column has these texts in it, in this order.
func (o OpenRows) mentions(c *model.Column, texts ...string) string {
	p := patterns[o.Tx.Dialect().Product()]
	pattern := p.anything
	for _, text := range texts {
		pattern += p.escaper.Replace(text) + p.anything
	}
	return fmt.Sprintf("COALESCE(%s, '') %s %s", o.column(c), p.operator, o.literal(pattern))
}

func (o OpenRows) isFixed() string {
	return o.column(o.Interface.Staging.Status) + " = " + o.literal(string(job.ForImport))
}

func (o OpenRows) isRepeat() string {
	return "NOT " + o.isFixed() + " AND " + o.mentions(o.Interface.Staging.Message, job.EarlierRow)
}

func (o OpenRows) isOpen() string {
	return append(Statuses{job.ForImport}, job.Failures...).where(o.Tx.Dialect(), o.Interface, o.Batch)
}

// matches is the condition for a filter.
func (o OpenRows) matches(f RowFilter) (string, error) {
	s, conditions := &o.Interface.Staging, []string{"TRUE"}
	if f.Cause != "" {
		conditions = append(conditions, o.mentions(s.Message, job.Problem{Table: f.Table, Column: f.Column}.String(), f.Cause))
	}
	for name, text := range f.Holding {
		field, err := o.field(name)
		if err != nil {
			return "", err
		}
		conditions = append(conditions, o.holds(field, text))
	}
	return strings.Join(conditions, " AND "), nil
}

// holds also looks among the texts that their columns could not take.
func (o OpenRows) holds(f *model.Field, text string) string {
	column, raw := o.column(f.Staged), o.Interface.Staging.Raw
	if text == "" {
		return fmt.Sprintf("%s IS NULL AND NOT %s", column, o.mentions(raw, strconv.Quote(f.Name)+":"))
	}
	entry := rawValues{f.Name: text}.encode()
	condition := fmt.Sprintf("%s IS NULL AND %s", column, o.mentions(raw, string(entry[1:len(entry)-1])))
	if f.Staged.Type.Kind == value.KindText {
		condition += fmt.Sprintf(" OR RTRIM(%s) = RTRIM(%s)", column, o.literal(text))
	} else if v, err := f.Staged.Type.Parse(value.Value(text), value.Format{}); err == nil {
		condition += fmt.Sprintf(" OR %s = %s", column, o.Tx.Dialect().Literal(v, f.Staged.Type))
	}
	return "(" + condition + ")"
}

func (o OpenRows) field(name string) (*model.Field, error) {
	if f := o.Interface.Field(name); f != nil {
		return f, nil
	}
	return nil, &FixError{fmt.Errorf("%s has no column %q", o.Interface.Name, name)}
}

// Tally counts the rows in one pass.
func (o OpenRows) Tally(ctx context.Context, filters ...RowFilter) (Tally, error) {
	conditions := []string{"TRUE", o.isFixed(), o.isRepeat()}
	for _, f := range filters {
		condition, err := o.matches(f)
		if err != nil {
			return Tally{}, err
		}
		conditions = append(conditions, condition)
	}
	sql := fmt.Sprintf("SELECT COUNT(CASE WHEN %s THEN 1 END) FROM (SELECT * FROM %s WHERE %s LIMIT %d) AS some_rows",
		strings.Join(conditions, " THEN 1 END), COUNT(CASE WHEN "), o.Tx.Dialect().Table(o.Interface.Staging.Table), o.isOpen(), MostTallied+1)
	counts := make([]int, len(conditions))
	_, err := o.Tx.Query(ctx, store.Query{SQL: sql}, func(row value.Row) (err error) {
		for i := 0; err == nil && i < len(row); i++ {
			counts[i], err = strconv.Atoi(string(row[i]))
		}
		return err
	})
	return Tally{counts[0], counts[1], counts[2], counts[3:], counts[0] > MostTallied}, err
}

// An open row is read as these columns, then some fields, then whether it is a repeat.
const (
	openIDAt = iota
	openStatusAt
	openRawAt
	openMessageAt
	openSourceAt
	openFieldsAt
)

// page reads up to limit rows that meet a condition, in the order of their ROW_IDs.
func (o OpenRows) page(ctx context.Context, condition, after string, limit int, fields []*model.Field) (rows []value.Row, err error) {
	s := &o.Interface.Staging
	q := store.Select{
		Table: s.Table, Columns: []*model.Column{s.RowID, s.Status, s.Raw, s.Message, s.Source},
		Computed: []string{"CASE WHEN " + o.isRepeat() + " THEN 1 ELSE 0 END"},
		Where:    o.isOpen() + " AND " + condition, OrderBy: []*model.Column{s.RowID}, Limit: limit,
	}
	if after != "" {
		q.Where += fmt.Sprintf(" AND %s > %s", o.column(s.RowID), o.literal(after))
	}
	for _, f := range fields {
		q.Columns = append(q.Columns, f.Staged)
	}
	err = o.Tx.Select(ctx, q, func(row value.Row) error {
		rows = append(rows, slices.Clone(row))
		return nil
	})
	return rows, err
}

// Page returns up to limit rows whose ROW_IDs come after the given one.
func (o OpenRows) Page(ctx context.Context, f RowFilter, after string, limit int) ([]OpenRow, error) {
	condition, err := o.matches(f)
	if err != nil {
		return nil, err
	}
	stored, err := o.page(ctx, condition, after, limit, o.Interface.Fields)
	if err != nil {
		return nil, err
	}
	sources := map[value.Value][]bool{}
	for _, row := range stored {
		sources[row[openSourceAt]] = nil
	}
	if err := sourceFields(ctx, o.Tx, o.Interface, sources); err != nil {
		return nil, err
	}
	rows := make([]OpenRow, len(stored))
	for i, row := range stored {
		raw := decodeRaw(row[openRawAt])
		rows[i] = OpenRow{
			ID: row[openIDAt].String(), Status: job.Status(row[openStatusAt]), Message: row[openMessageAt].String(),
			Cells: Cells{}, Line: raw[wholeLine], Repeat: row[len(row)-1] == "1",
		}
		for j, field := range o.Interface.Fields {
			if cell := row[openFieldsAt+j]; cell != value.Null {
				rows[i].Cells[field.Name] = field.Staged.Type.Normal(cell).String()
			} else if text, typed := raw[field.Name]; typed || sources[row[openSourceAt]][j] {
				rows[i].Cells[field.Name] = text
			}
		}
	}
	return rows, nil
}

// MoveTo gives the rows, but for the repeats, another batch number, and counts them.
func (o OpenRows) MoveTo(ctx context.Context, number int64) (int64, error) {
	s := &o.Interface.Staging
	return o.Tx.Exec(ctx, fmt.Sprintf("UPDATE %s SET %s = %d WHERE %s AND NOT (%s)",
		o.Tx.Dialect().Table(s.Table), o.column(s.Batch), number, o.isOpen(), o.isRepeat()))
}
