package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
)

// An index is built once this many parents have gone, and the database's checks of an
// unindexed foreign key would pass this many rows.
const (
	fewParents  = 20
	mostChecked = 10_000_000
)

// helperIndexes tracks the references of an application that no index serves. The database
// scans such a table for every parent that is deleted, so a large job on SQLite, which has the
// only write lock anyway, builds an index, and drops it before it commits.
type helperIndexes map[*model.Reference]*helperIndex

type helperIndex struct {
	parents int64
	// name is set once the index exists, and settled once there is no more to decide.
	name    string
	settled bool
}

// ensureIndex is told of the parents that are about to go.
func (p *Planner) ensureIndex(ctx context.Context, r *model.Reference, parents int) error {
	indexed := p.step.Writer.Tables[r.Table].Indexed
	if !r.Table.Adopted || slices.ContainsFunc(r.Columns, func(c *model.Column) bool { return slices.Contains(indexed, c.Name) }) {
		return nil
	}
	if p.helpers[r] == nil {
		p.helpers[r] = &helperIndex{}
	}
	h := p.helpers[r]
	if h.parents += int64(parents); h.settled || h.parents < fewParents {
		return nil
	}
	size, err := p.sizeOf(ctx, p.known[r.Table])
	if err != nil || size*h.parents < mostChecked {
		return err
	}
	h.settled = true
	d := p.tx.Dialect()
	if d.Product() != store.SQLite {
		// Building one would keep the application from writing the table, and dropping it from reading.
		columns := make([]string, len(r.Columns))
		for i, c := range r.Columns {
			columns[i] = d.Column(c)
		}
		p.step.WarnNow("the database reads all of %s for each row of %s that goes, which is slow; an index mends that: CREATE INDEX CONCURRENTLY ON %s (%s)",
			r.Table.Name, r.Target.Name, d.Table(r.Table), strings.Join(columns, ", "))
		return nil
	}
	h.name = fmt.Sprintf("eim_task_%d_%d_%d", p.step.ID, slices.Index(p.tables, p.known[r.Table]), slices.Index(r.Table.References, r))
	_, err = p.tx.Exec(ctx, d.CreateIndex(model.Index{Name: h.name, Columns: r.Columns}))
	return err
}

// Finish drops the indexes that the planner built. Call it before the transaction commits.
func (p *Planner) Finish(ctx context.Context) error {
	for _, h := range p.helpers {
		if h.name == "" {
			continue
		}
		// Work that was rolled back has taken its index along.
		if _, err := p.tx.Exec(ctx, "DROP INDEX IF EXISTS "+h.name); err != nil {
			return err
		}
	}
	return nil
}
