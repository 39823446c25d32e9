package resolve

import (
	"context"
	"slices"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

// Speller is the part of a transaction that spells values as a column would.
type Speller interface {
	Respell(ctx context.Context, c *model.Column, values []value.Value) ([]value.Value, error)
}

// respell has the database spell the cells of the types that only it can read, such as arrays
// and intervals, so that they compare with what is stored.
func (s *Session) respell(ctx context.Context, rows []Row) error {
	for cell, f := range s.fields {
		if !s.used[cell] || !f.Base.Respelt() {
			continue
		}
		var distinct []value.Value
		places := map[value.Value]int{}
		for i := range rows {
			v := rows[i].Cells[cell]
			if _, known := places[v]; !known && v.Given() && rows[i].Live() {
				places[v], distinct = len(distinct), append(distinct, v)
			}
		}
		if distinct == nil {
			continue
		}
		spelt, err := s.Speller.Respell(ctx, f.Base, distinct)
		if err != nil {
			return err
		}
		for i := range rows {
			row := &rows[i]
			switch place, asked := places[row.Cells[cell]]; {
			case !asked || spelt[place] == row.Cells[cell]:
			case spelt[place] == value.Null:
				row.Problems = append(row.Problems, job.Problem{
					Status: job.InvalidValue, Table: f.Mapping.Table.Name, Column: f.Name, Value: row.Cells[cell].String(),
					Cause: "is not a value of the type " + f.Base.Native + ", or would be rounded or cut in it",
				})
			default:
				// The batch keeps the row as it was typed.
				row.Cells = slices.Clone(row.Cells)
				row.Cells[cell] = spelt[place]
			}
		}
	}
	return nil
}
