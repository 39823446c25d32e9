package eim_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/model"
	"eim/internal/value"
)

// follower is something that follows a database's log. Sync may run while tasks do; check runs
// after a sync that none overlapped.
type follower struct {
	sync  func() error
	check func(source tables)
}

// followers lists what TestFollowersKeepUp holds against the source.
var followers = []func(*testing.T, *site) follower{
	func(t *testing.T, s *site) follower { return remoteFollower(t, s, "all", dbtest.SQLite(t), "") },
	func(t *testing.T, s *site) follower { return remoteFollower(t, s, "west", dbtest.SQLite(t), "West") },
}

func TestFollowersKeepUp(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		t.Setenv("EIM_DOCKING", t.TempDir())
		s := newSite(t, location)
		_, err := s.SetPreference(t.Context(), "transaction-logging", "true")
		must(t, err)
		w := &workload{generator: newGenerator(s.Model(), 6), t: t, site: s}
		w.sparse, w.fewNames = 0.5, true
		s.do(t, eim.ImportRequest{Table: "organizations", Source: source("BU_NAME\nEast\nWest\n")})
		var all []follower
		for _, start := range followers {
			all = append(all, start(t, s))
		}
		for round := range len(loggingModes) + 2 {
			var wait sync.WaitGroup
			run := func(work func() error) {
				wait.Go(func() {
					if err := work(); err != nil {
						t.Error(err)
					}
				})
			}
			for _, task := range w.round(loggingModes[round%len(loggingModes)]) {
				run(task)
			}
			run(all[round%len(all)].sync)
			run(func() error { _, err := s.ProcessLog(t.Context()); return err })
			wait.Wait()
			now := s.tables(t)
			for _, f := range all {
				must(t, f.sync())
				f.check(now)
			}
		}
		for _, kind := range []string{"IMPORT", "DELETE", "MERGE", "UNDO"} {
			if w.changed[kind] == 0 {
				t.Errorf("no %s changed anything", kind)
			}
		}
	})
}

var loggingModes = []string{
	"",
	"SET BASED LOGGING = TRUE",
	"SET BASED LOGGING = FALSE\nCOMMIT OPERATIONS = 2",
	"LOG TRANSACTIONS TO FILE = FALSE",
	"LOG TRANSACTIONS TO FILE = FALSE\nSET BASED LOGGING = TRUE",
	"LOG TRANSACTIONS TO FILE = FALSE\nSET BASED LOGGING = FALSE\nCOMMIT OPERATIONS = 2",
}

// workload makes random tasks.
type workload struct {
	*generator
	t     *testing.T
	site  *site
	batch int64

	mu sync.Mutex
	// done lists the tasks that changed something, and changed counts them by kind.
	done    []int64
	changed map[string]int
}

var busyEntities = []string{"accounts", "positions", "contacts", "opportunities", "activities"}

// round stages the input of some tasks, which may then run in any order, or at once.
func (w *workload) round(mode string) (tasks []func() error) {
	w.tables = w.site.tables(w.t)
	other := func() string { return busyEntities[w.IntN(len(busyEntities))] }
	for _, job := range [][2]string{{"IMPORT", "accounts"}, {"IMPORT", other()}, {"IMPORT", other()}, {"DELETE", other()}, {"MERGE", "accounts"}} {
		iface, err := w.model.Interface(job[1])
		must(w.t, err)
		if rows := w.rows(job[0], iface); len(rows) > 0 {
			tasks = append(tasks, w.staged(job[0], iface, rows, mode))
		}
	}
	if len(w.done) > 0 {
		undo := eim.UndoRequest{Task: w.done[len(w.done)-1]}
		// It goes first, as it would seldom find the rows unchanged after the others.
		if w.IntN(2) == 0 {
			_ = w.do("UNDO", undo) // Later work may forbid it.
		} else {
			tasks = append(tasks, func() error { _ = w.do("UNDO", undo); return nil })
		}
	}
	return tasks
}

func (w *workload) rows(kind string, iface *model.Interface) (rows []cells) {
	ids := w.records(iface)
	switch {
	case kind == "IMPORT":
		for i := range 6 {
			row := cells{}
			if i < min(3, len(ids)) {
				row = w.naming(iface, ids[i])
			}
			// Under its PARTY_UID an account can move to another organization.
			if i == 0 && len(ids) > 0 && iface.Name == "EIM_ACCOUNT" {
				uid := w.model.Table("S_PARTY").Column("PARTY_UID")
				row = cells{"PARTY_UID": w.tables.byID(uid.Table, ids[0])[uid.Index].String(), "ACCNT_BU": []string{"East", "West"}[w.IntN(2)]}
			}
			rows = append(rows, w.withChildren(iface, w.record(iface, row)))
		}
	case kind == "DELETE" && len(ids) > 0:
		rows = append(rows, w.naming(iface, ids[0]))
	case kind == "MERGE" && len(ids) > 1:
		rows = append(rows, w.naming(iface, ids[0]), w.naming(iface, ids[1]))
		rows[0]["ROW_ID"], rows[1]["ROW_ID"], rows[1]["IF_ROW_MERGE_ID"] = "1", "2", "1"
	}
	return rows
}

func (w *workload) staged(kind string, iface *model.Interface, rows []cells, mode string) func() error {
	w.batch++
	_, err := w.site.Load(w.t.Context(), eim.LoadRequest{Table: iface.Name, Source: source(csvOf(rows)), LoadOptions: eim.LoadOptions{Batch: w.batch}})
	must(w.t, err)
	text := fmt.Sprintf("[Siebel Interface Manager]\nPROCESS = P\n%s\n[P]\nTYPE = %s\nTABLE = %s\nBATCH = %d\n", mode, kind, iface.Name, w.batch)
	if kind == "DELETE" {
		text += "DELETE EXACT = TRUE\n"
	}
	return func() error { return w.do(kind, eim.RunRequest{File: "job.ifb", Reader: strings.NewReader(text)}) }
}

func (w *workload) do(kind string, r eim.Request) error {
	report, err := w.site.Do(w.t.Context(), eim.TaskOptions{}, r)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil && len(report.Changes) > 0 {
		if w.changed == nil {
			w.changed = map[string]int{}
		}
		w.done = append(w.done, report.Task)
		w.changed[kind]++
	}
	return err
}

// remoteFollower holds a whole copy against its source. A limited one must be sound, hold the
// organization's accounts, and equal a new extract.
func remoteFollower(t *testing.T, s *site, name, location, organization string) follower {
	extract := func(name string) {
		_, err := s.ExtractRemote(t.Context(), name)
		must(t, err)
	}
	open := func(name, location string) *site {
		must(t, s.AddRemote(t.Context(), eim.Remote{Name: name, Location: location, Organization: organization}))
		extract(name)
		return newSite(t, location)
	}
	f, copied := follower{}, open(name, location)
	f.sync = func() error { _, err := s.SyncRemote(t.Context(), name); return err }
	if organization == "" {
		f.check = func(source tables) { expectSame(t, "in the copy", copied.tables(t).normal(), source.normal()) }
		return f
	}
	fresh := open(name+"-fresh", filepath.Join(t.TempDir(), "fresh.db"))
	f.check = func(source tables) {
		extract(name + "-fresh")
		held := copied.tables(t)
		expectSame(t, "between a sync and an extract", held.normal(), fresh.tables(t).normal())
		expectSame(t, "in the addresses", held.addresses(copied.Model(), ""), source.addresses(s.Model(), organization))
		for table, rows := range held {
			for _, r := range table.References {
				for _, row := range rows {
					if id := row[r.Columns[0].Index]; id != value.Null && id != model.NoMatch && held.byID(r.Target, id) == nil {
						t.Fatalf("%s = %s dangles in the copy", r.Columns[0], id)
					}
				}
			}
		}
	}
	return f
}

// normal spells each row the same on both databases.
func (all tables) normal() []string {
	return all.lines(func(c *model.Column, v value.Value) string { return string(c.Type.Normal(v)) })
}

// addresses lists those of the accounts that an organization owns, or else all.
func (all tables) addresses(m *model.Model, organization string) []string {
	pairs := func(table, key, other string) map[value.Value][]value.Value {
		t, found := m.Table(table), map[value.Value][]value.Value{}
		for _, row := range all[t] {
			found[row[t.Column(key).Index]] = append(found[row[t.Column(key).Index]], row[t.Column(other).Index])
		}
		return found
	}
	byAccount := pairs("S_ADDR_ORG", "OU_ID", "ROW_ID")
	if organization != "" {
		id := pairs("S_BU", "NAME", "ROW_ID")[value.Value(organization)][0]
		owned := slices.Concat(pairs("S_ORG_EXT", "BU_ID", "ROW_ID")[id], []value.Value{id})
		maps.DeleteFunc(byAccount, func(account value.Value, _ []value.Value) bool { return !slices.Contains(owned, account) })
	}
	var ids []string
	for _, id := range slices.Concat(slices.Collect(maps.Values(byAccount))...) {
		ids = append(ids, id.String())
	}
	return ids
}
