// Package verify checks the rules of a model that the database does not enforce. Each check is
// one statement, made from the model, and all of them read one snapshot.
package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

// Kind is a kind of fault.
type Kind string

// The kinds.
const (
	Dangling Kind = "dangling_reference"
	// Orphan is a row, such as a party, that no table extends.
	Orphan Kind = "orphan"
	// StrayPrimary is a primary that is not among its parent's children.
	StrayPrimary Kind = "stray_primary"
	Cycle        Kind = "cycle"
)

// Finding is the rows of a table that have one fault.
type Finding struct {
	Kind  Kind   `json:"kind"`
	Table string `json:"table"`
	// Problem completes the sentence: "PAR_OU_ID names no row of S_ORG_EXT".
	Problem  string    `json:"problem"`
	Rows     int       `json:"rows"`
	Examples []Example `json:"examples"`
}

// Example is one row with a fault.
type Example struct {
	// Record names the row by its user key, or else by its id.
	Record string `json:"record"`
	ID     string `json:"id"`
	// Value is what the reference at fault holds.
	Value string `json:"value,omitempty"`
}

// Result is all that Run found.
type Result struct {
	Tables   int       `json:"tables"`
	Checks   int       `json:"checks"`
	Findings []Finding `json:"findings"`
}

const mostExamples = 5

// check finds the rows of a table for which a condition holds. The table goes by its own name.
type check struct {
	kind      Kind
	table     *model.Table
	problem   string
	condition string
	// shown are the columns of each example's value.
	shown []*model.Column
	// hierarchy is set when the rows found are only where the search for cycles starts.
	hierarchy *model.Reference
}

// Run checks every base table.
func Run(ctx context.Context, db store.DB, m *model.Model) (*Result, error) {
	result := &Result{Tables: len(m.Tables), Findings: []Finding{}}
	return result, store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		if _, err := schema.Check(ctx, tx, m.Tables); err != nil {
			return err
		}
		for _, t := range m.Tables {
			checks := checksOf(tx.Dialect(), m, t)
			result.Checks += len(checks)
			size, err := tx.Estimate(ctx, t)
			if err != nil {
				return err
			}
			if size == 0 {
				continue
			}
			for _, c := range checks {
				finding, err := c.run(ctx, tx)
				if err != nil {
					return fmt.Errorf("cannot check %s: %w", t.Name, err)
				}
				if finding.Rows > 0 {
					result.Findings = append(result.Findings, finding)
				}
			}
		}
		return nil
	})
}

func (c check) run(ctx context.Context, tx store.Tx) (Finding, error) {
	finding := Finding{Kind: c.kind, Table: c.table.Name, Problem: c.problem}
	note := func(row value.Row) {
		finding.Rows++
		// The examples are the lowest ids, in whatever order the database finds the rows.
		finding.Examples = append(finding.Examples, Example{
			Record: c.table.RecordName(row), ID: value.Join(model.Pick(row, c.table.ID)).String(), Value: value.Join(model.Pick(row, c.shown)).String(),
		})
		slices.SortFunc(finding.Examples, func(a, b Example) int { return strings.Compare(a.ID, b.ID) })
		finding.Examples = finding.Examples[:min(len(finding.Examples), mostExamples)]
	}
	q := store.Select{Table: c.table, Columns: c.table.Columns, Where: c.condition}
	if c.hierarchy == nil {
		err := tx.Select(ctx, q, func(row value.Row) error { note(row); return nil })
		return finding, err
	}
	var starts []value.Row
	q.Columns = c.hierarchy.To
	err := tx.Select(ctx, q, func(row value.Row) error { starts = append(starts, slices.Clone(row)); return nil })
	if err != nil {
		return finding, err
	}
	members, err := InCycles(ctx, tx, c.hierarchy, starts)
	for _, row := range members {
		note(row)
	}
	return finding, err
}
