package schema_test

import (
	"slices"
	"strings"
	"testing"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
)

func TestTheNextCommandBuildsPostponedIndexes(t *testing.T) {
	each(t, func(f *fixture) {
		f.init(shop + "    indexes: [[COLOUR]]\n")
		item := f.load().Table("ITEM")
		index := item.AllIndexes()[1]
		present := func() (found bool) {
			f.must(store.In(f.Context(), f.db, store.Snapshot, func(tx store.Tx) error {
				tables, err := schema.Check(f.Context(), tx, []*model.Table{item})
				found = err == nil && slices.ContainsFunc(tables[item].Indexes, func(name string) bool { return strings.EqualFold(name, index.Name) })
				return err
			}))
			return found
		}
		held, err := f.db.Lock(f.Context(), store.Locks{Write: []string{item.Name}}, nil)
		f.must(err)
		f.must(schema.Postpone(f.Context(), f.db, []model.Index{index}))
		if f.load(); present() {
			f.Error("the index is there while its load still runs")
		}
		held.Release()
		if f.load(); !present() {
			f.Error("the index is still missing after its load has gone")
		}
		// One that an administrator drops stays dropped.
		f.sql("DROP INDEX " + index.Name)
		if f.load(); present() {
			f.Error("an index was built that no load had postponed")
		}
	})
}
