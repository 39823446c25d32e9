package importer

import (
	"context"
	"errors"
	"slices"

	"eim/internal/change"
	"eim/internal/engine/lookup"
	"eim/internal/engine/resolve"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// target is a key by which rows can refer to the batch's own records.
type target struct {
	index *lookup.Index
	byID  *lookup.Index
	// table is the place of the main table, and key that of its user key among the resolver's Keys.
	table, key int
	// parts places the index's columns in the user key, where they are only some of it.
	parts []int
}

func (im *importer) addTargets() {
	var add func(*resolve.Link)
	add = func(l *resolve.Link) {
		if !l.Moving {
			return
		}
		for _, inner := range l.Refs {
			add(inner)
		}
		at := slices.IndexFunc(im.main, func(t *table) bool { return t.model() == l.Table })
		if at < 0 || im.targetOf(l) != nil {
			return
		}
		own := im.main[at].destination.Key
		t := &target{index: l.Key.Index, byID: l.Rows.Index(l.Table.ID), table: at, key: slices.Index(im.resolver.Keys, own)}
		if t.index != own.Index {
			for _, c := range t.index.By {
				t.parts = append(t.parts, slices.Index(own.Index.By, c))
			}
		}
		if own.ByContent || slices.Contains(t.parts, -1) {
			t.key = -1
		}
		im.targets = append(im.targets, t)
	}
	for _, l := range im.resolver.Links {
		add(l)
	}
	im.addHierarchies()
}

func (im *importer) targetOf(l *resolve.Link) *target {
	for _, t := range im.targets {
		if t.index == l.Key.Index {
			return t
		}
	}
	return nil
}

// publish lets later rows find a record by its new keys and, if renamed is set, by its old.
func (p *planner) publish(r *record, added, renamed *resolve.Overlay) {
	for _, t := range p.targets {
		d := &r.main[t.table]
		if !d.changed || d.old != nil && slices.Equal(t.index.AppendKey(nil, d.old), t.index.AppendKey(nil, d.now)) {
			continue
		}
		added.Add(t.index, d.now, d.now)
		if d.old != nil && renamed != nil {
			// It outlives the chunk, and so its arena.
			renamed.Add(t.index, d.old, slices.Clone(d.now))
		}
	}
}

// recallRenamed reads, from the journal, the old keys of the records that an interrupted
// import had renamed.
func (im *importer) recallRenamed(ctx context.Context, conn *connection) error {
	if !im.step.Resumed || len(im.targets) == 0 {
		return nil
	}
	err := conn.use(func(tx store.Tx) error {
		return im.step.Committed(ctx, tx, func(entry *change.Entry) error {
			for _, t := range im.targets {
				if err := im.recall(ctx, tx, t, entry); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if errors.Is(err, task.ErrNoJournal) {
		return nil
	}
	return err
}

func (im *importer) recall(ctx context.Context, tx store.Tx, t *target, entry *change.Entry) error {
	rows := t.index.Table
	if entry.Op != change.Update || entry.Table() != rows.Table {
		return nil
	}
	ids := make([]value.Row, len(entry.Rows))
	for i, old := range entry.Rows {
		ids[i] = t.byID.AppendKey(nil, old)
	}
	found, err := t.byID.Find(ctx, lookup.Session{Reader: tx, Fresh: true}, ids)
	for i, matches := range found {
		for _, now := range matches {
			old := slices.Clone(now)
			for n, c := range entry.Columns {
				if slot := slices.Index(rows.Columns, c); slot >= 0 {
					old[slot] = entry.Rows[i][n]
				}
			}
			if !slices.Equal(t.index.AppendKey(nil, old), t.index.AppendKey(nil, now)) {
				im.renamed.Add(t.index, old, now)
			}
		}
	}
	return err
}
