package eim_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

var seeds = flag.Uint64("seeds", 1, "the number of random histories on each database")

const tasksInAHistory = 30

// played lists the interface tables of a random history. Accounts, which all the others refer
// to, come up most often.
var played = []string{
	"accounts", "accounts", "accounts", "contacts", "contacts", "positions", "opportunities", "products",
	"account details", "addresses", "service requests", "assets",
}

// TestRandomHistories runs random imports, deletes and merges, and then undoes them.
func TestRandomHistories(t *testing.T) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": dbtest.SQLite, "postgres": dbtest.Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, empty := newSite(t, database(t)), newSite(t, database(t))
			// Each history leaves both databases as it found them.
			for seed := uint64(1); seed <= *seeds && !t.Failed(); seed++ {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { playHistory(t, s, empty, seed) })
			}
		})
	}
}

// past is a task, and the tables before it.
type past struct {
	report *eim.Report
	before tables
}

func playHistory(t *testing.T, s, empty *site, seed uint64) {
	g := newGenerator(s.Model(), seed)
	g.sparse, g.fewNames, g.tables = 0.4, true, s.tables(t)
	var history []past
	seen := map[eim.Status]int{}
	for n := range tasksInAHistory {
		request := g.request(t, n)
		predicted, err := s.Do(t.Context(), eim.TaskOptions{DryRun: true}, request())
		must(t, err)
		// The real run would see anything that the dry run kept, and so would the undo.
		report := s.do(t, request())
		if !maps.Equal(predicted.Statuses, report.Statuses) || !slices.Equal(predicted.Changes, report.Changes) {
			t.Fatalf("%s: the dry run gave %v %v, and the run %v %v", report.Command, predicted.Statuses, predicted.Changes, report.Statuses, report.Changes)
		}
		if report.Statuses[job.SQLError] > 0 {
			t.Fatalf("%s: the database refused a row: %+v", report.Command, report.Steps[0].Causes)
		}
		t.Log(report.Task, report.Command, report.Statuses)
		maps.Copy(seen, report.Statuses)
		history, g.tables = append(history, past{report, g.tables}), s.tables(t)
		s.expectSound(t)
	}
	if seen[job.Imported] == 0 || seen[job.Deleted] == 0 || seen[job.Merged] == 0 {
		t.Errorf("the history lacks an import, a delete or a merge: %v", seen)
	}
	expectExportsToCarryAll(t, s, empty, g.tables)
	for _, p := range slices.Backward(history) {
		s.undoTo(t, p.report, p.before)
	}
}

// request returns a maker, as each run uses up its request's file.
func (g *generator) request(t *testing.T, n int) func() eim.Request {
	name := played[g.IntN(len(played))]
	if n < len(played) {
		name = played[n]
	}
	iface, err := g.model.Interface(name)
	must(t, err)
	ids := g.records(iface)
	switch kind := g.IntN(5); {
	case n < len(played) || len(ids) < 3 || kind < 2 || iface.KeyOnly:
		file, nulls := csvOf(g.importRows(iface, ids)), g.IntN(4) == 0
		return func() eim.Request {
			return eim.ImportRequest{Table: iface.Name, Source: source(file), ImportOptions: eim.ImportOptions{WriteNulls: nulls}}
		}
	case kind == 2:
		file, cascade := csvOf([]cells{g.naming(iface, ids[0]), g.naming(iface, ids[1])}[:1+g.IntN(2)]), g.IntN(4) == 0
		return func() eim.Request {
			return eim.DeleteRequest{Table: iface.Name, Source: source(file), DeleteOptions: eim.DeleteOptions{CascadeOptional: cascade}}
		}
	default:
		file, fill := csvOf(g.mergeRows(iface, ids)), g.IntN(2) == 0
		return func() eim.Request {
			return eim.MergeRequest{Table: iface.Name, Source: source(file), MergeOptions: eim.MergeOptions{FillBlanks: fill}}
		}
	}
}

// importRows mixes new records with changes to old ones, and repeats some to add children.
func (g *generator) importRows(iface *model.Interface, ids []value.Value) (rows []cells) {
	for i := range 3 + g.IntN(4) {
		record := cells{}
		if i < len(ids) && (iface.KeyOnly || g.IntN(3) == 0) {
			record = g.naming(iface, ids[i])
		}
		record = g.record(iface, record)
		for range 1 + g.IntN(3) {
			rows = append(rows, g.withChildren(iface, record))
		}
	}
	g.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

// mergeRows merges records into earlier ones, which makes chains too.
func (g *generator) mergeRows(iface *model.Interface, ids []value.Value) (rows []cells) {
	for i, id := range ids[:2+g.IntN(2)] {
		row := g.naming(iface, id)
		if row["ROW_ID"] = strconv.Itoa(i); i > 0 {
			row["IF_ROW_MERGE_ID"] = strconv.Itoa(g.IntN(i))
		}
		rows = append(rows, row)
	}
	return rows
}

// expectExportsToCarryAll expects the exports to change nothing in their own database, and to
// give an empty one the same data.
func expectExportsToCarryAll(t *testing.T, s, empty *site, want tables) {
	var interfaces []*model.Interface
	var files []string
	for _, iface := range s.Model().Interfaces {
		if file := s.exportRows(t, iface); file != "" && !iface.UpdateOnly {
			expectAll(t, s.importRows(t, iface, file), job.DupRecordExists)
			interfaces, files = append(interfaces, iface), append(files, file)
		}
	}
	// Where tables refer to each other, a later round adds the references that an earlier one could not.
	var reports []*eim.Report
	before := empty.tables(t)
	for round, settled := 0, false; !settled && round < 5; round++ {
		settled = true
		for i, iface := range interfaces {
			report := empty.importRows(t, iface, files[i])
			reports, settled = append(reports, report), settled && report.Attention() == 0
		}
	}
	expectSame(t, "after an import of all the exports", empty.tables(t).data(), want.data())
	for _, report := range slices.Backward(reports) {
		if len(report.Changes) > 0 {
			empty.do(t, eim.UndoRequest{Task: report.Task})
		}
	}
	expectSame(t, "after the undo of those imports", empty.tables(t).exact(), before.exact())
}
