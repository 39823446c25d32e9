package importer

import (
	"context"
	"slices"
	"sync"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Each row has ids of its own: one for its main record, one for each child table, and one
// more for each implied child. So a row's ids are the same however often it is planned.

func (im *importer) idsPerRow() int {
	ids := 1 + len(im.children)
	for _, t := range im.children {
		if t.implied != nil {
			ids++
		}
	}
	return ids
}

func (im *importer) idSlot(t *table) int { return max(0, t.place-len(im.main)+1) }

// giveID gives a new row its id, unless the input or its parent has.
func (p *planner) giveID(e *entry, t *table, now value.Row) { p.takeID(e, t, p.idSlot(t), now) }

func (p *planner) giveImpliedID(e *entry, t *table, now value.Row) {
	slot := 1 + len(p.children)
	for _, other := range p.children[:slices.Index(p.children, t)] {
		if other.implied != nil {
			slot++
		}
	}
	p.takeID(e, t, slot, now)
}

func (p *planner) takeID(e *entry, t *table, slot int, now value.Row) {
	w := p.work
	switch at := e.at*w.idsPerRow + slot; {
	case now[0].Given() || w.trial:
	case t.model().IDSource == model.IDGenerated:
		if w.generated == nil {
			w.generated = p.ids.Take(w.first*w.idsPerRow, len(w.rows)*w.idsPerRow)
		}
		now[0] = w.generated[at]
	case databaseGivesIDs(t):
		if w.drawn[at] == value.Null {
			p.fail(w.draw(p.ctx, t, []int{at}))
		}
		now[0] = w.drawn[at]
	}
}

func databaseGivesIDs(t *table) bool {
	table := t.model()
	return table.Extends == nil && (table.IDSource == model.IDDatabase || table.ID[0].Filled)
}

// idFloor keeps new ids above those that the batch itself supplies, of which the database knows
// nothing yet.
type idFloor struct {
	mu      sync.Mutex
	highest int64
}

func (f *idFloor) note(supplied value.Value) {
	if supplied.Given() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.highest = max(f.highest, supplied.Int())
	}
}

func (f *idFloor) lift(drawn value.Value) value.Value {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.highest == 0 {
		return drawn
	}
	f.highest = max(f.highest+1, drawn.Int()) // Only an integer column has a floor.
	return value.Int(f.highest)
}

// drawIDs takes from the database, at once, the ids that a chunk looks likely to need.
func (im *importer) drawIDs(ctx context.Context, w *work) error {
	for _, t := range im.tables {
		if !databaseGivesIDs(t) {
			continue
		}
		if w.drawn == nil {
			w.drawn = make([]value.Value, len(w.rows)*w.idsPerRow)
		}
		var wanted []int
		for _, u := range w.units {
			for at := int(u.start); at < int(u.end); at++ {
				if im.looksNew(w, t, u, at) {
					wanted = append(wanted, at*w.idsPerRow+im.idSlot(t))
				}
			}
		}
		if err := w.draw(ctx, t, wanted); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) looksNew(w *work, t *table, u unit, at int) bool {
	row, d := &w.rows[at], t.destination
	switch {
	case d == nil || row.Found.By < 0 || !im.process.Inserts.Allows(t.model()) || d.CellOf(row, t.columns[0]).Given():
		return false
	case t.mapping.Owner != nil:
		return d.NamedBy(row) && len(row.Children[t.named]) == 0
	default:
		return len(row.Found.Matches) == 0 && (row.Found.Whole(row.Found.By) || u.dependent) &&
			(at == int(u.start) || u.cyclic || im.resolver.Keys[row.Found.By].ByContent)
	}
}

func (w *work) draw(ctx context.Context, t *table, places []int) error {
	if len(places) == 0 {
		return nil
	}
	return w.conn.use(func(tx store.Tx) error {
		ids, err := tx.NewIDs(ctx, t.model(), len(places))
		for i, id := range ids {
			w.drawn[places[i]] = t.floor.lift(id)
		}
		return err
	})
}
