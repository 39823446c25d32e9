package plan

import (
	"context"
	"errors"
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
// scans such a table for every parent that is deleted, so a large job builds an index, and drops
// it before it commits.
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
	name := fmt.Sprintf("eim_task_%d_%d_%d", p.step.ID, slices.Index(p.tables, p.known[r.Table]), slices.Index(r.Table.References, r))
	err = store.Try(ctx, p.tx, func(tx store.Tx) error {
		_, err := tx.Exec(ctx, tx.Dialect().CreateIndex(model.Index{Name: name, Columns: r.Columns}))
		return err
	})
	switch {
	case err == nil:
		h.name = name
	case errors.Is(err, store.ErrTransient) || ctx.Err() != nil:
		return err
	default:
		p.step.Warn("%s has no index on %s, so the database reads it for each row of %s that goes; none could be built for this task: %v",
			r.Table.Name, strings.Join(model.Names(r.Columns), ", "), r.Target.Name, err)
	}
	return nil
}

// Finish drops the indexes that the planner built. Call it before the transaction commits.
func (p *Planner) Finish(ctx context.Context) error {
	for r, h := range p.helpers {
		if h.name == "" {
			continue
		}
		// An index is named as a table beside its own would be.
		index := &model.Table{Name: h.name, Schema: r.Table.Schema, Adopted: true}
		if _, err := p.tx.Exec(ctx, "DROP INDEX "+p.tx.Dialect().Table(index)); err != nil {
			return err
		}
	}
	return nil
}
