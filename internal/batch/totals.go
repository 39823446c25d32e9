package batch

import (
	"math"
	"regexp"
	"slices"
	"strconv"

	"eim/internal/value"
)

var totalsLabel = regexp.MustCompile(`(?i)^\s*((grand |sub)?totals?|sum|summe|gesamt)\s*:?\s*$`)

// refuseTotals fails the row with which a spreadsheet sums up the others. A company may be
// called Total, so the label is not enough: some number must be its column's sum.
func (f *File) refuseTotals() error {
	last := f.Len() - 1
	if last < 2 {
		return nil
	}
	r := newRecord(len(f.header))
	if err := f.spool.Read(f.refs[last], value.Row(r)); err != nil {
		return err
	}
	if !slices.ContainsFunc(r.cells(), func(cell value.Value) bool { return totalsLabel.MatchString(string(cell)) }) {
		return nil
	}
	sums, above := make([]float64, len(f.columns)), newRecord(len(f.header))
	for _, ref := range f.refs[:last] {
		if err := f.spool.Read(ref, value.Row(above)); err != nil {
			return err
		}
		for i, c := range f.columns {
			sums[i] += c.amount(above)
		}
	}
	for i, c := range f.columns {
		// A sheet shows its figures rounded, and sums them unrounded.
		if total := c.amount(r); total != 0 && math.Abs(total-sums[i]) <= math.Abs(total)*1e-4 {
			r[problemAt] = "it holds the totals of the rows above; delete it"
			var err error
			f.refs[last], err = f.spool.Append(value.Row(r))
			return err
		}
	}
	return nil
}

// amount is the column's number in a line, or 0.
func (c *column) amount(r record) float64 {
	if !c.field.Type.Kind.IsNumber() {
		return 0
	}
	v, _, _ := c.read(r)
	amount, _ := strconv.ParseFloat(string(v), 64)
	return amount
}
