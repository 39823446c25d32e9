package sqlite

import (
	"path/filepath"
	"strings"
	"testing"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

func TestProbesUseIndexes(t *testing.T) {
	table := model.NewTable("T", 1, &model.Column{Name: "ID"}, &model.Column{Name: "NAME", Required: true}, &model.Column{Name: "LOC"},
		&model.Column{Name: "YEAR", Type: value.Type{Kind: value.KindInteger}}, &model.Column{Name: "CODE"})
	c := table.Columns
	table.Key, table.Indexes = c[1:3], [][]*model.Column{c[3:5], {c[2]}}
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "test.db"), true)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	run := func(sql string) (plan string) {
		if err := store.In(t.Context(), db, store.Write, func(tx store.Tx) error {
			_, err := tx.Query(t.Context(), store.Query{SQL: sql, Args: value.Row{"1"}}, func(row value.Row) error {
				plan += row[3].String() + "\n"
				return nil
			})
			return err
		}); err != nil {
			t.Fatal(err)
		}
		return plan
	}
	run(dialect{}.CreateTable(table))
	for _, index := range table.AllIndexes() {
		run(dialect{}.CreateIndex(index))
	}
	for _, probe := range []struct {
		by   []*model.Column
		key  value.Row
		want string
	}{
		{c[:1], value.Row{"a"}, "(ID=?)"},
		{c[1:2], value.Row{"a"}, "T_U1 (NAME=?)"},
		{c[1:3], value.Row{"a", "b"}, "T_U1 (NAME=? AND <expr>=?)"},
		{c[1:3], value.Row{"a", value.Null}, "T_U1 (NAME=? AND <expr>=?)"},
		{c[2:3], value.Row{"b"}, "T_LOC_IX (LOC=?)"},
		{c[3:5], value.Row{"1", "b"}, "T_YEAR_CODE_IX (YEAR=? AND CODE=?)"},
		{c[3:5], value.Row{"1", value.Null}, "T_YEAR_CODE_IX (YEAR=? AND CODE=?)"},
	} {
		condition := strings.ReplaceAll(matching(probe.by, []value.Row{probe.key, probe.key}), "?", "$1")
		if plan := run("EXPLAIN QUERY PLAN SELECT * FROM T WHERE " + condition); !strings.Contains(plan, probe.want) || strings.Contains(plan, "SCAN T") {
			t.Errorf("the plan for %v = %q lacks %s:\n%s", probe.by, probe.key, probe.want, plan)
		}
	}
}
